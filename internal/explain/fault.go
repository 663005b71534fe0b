package explain

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Fault is for a failure as the agent logged it.
func Fault(agent *spec.Agent, f agentlog.Fault) cause.Cause {
	// Redact before cutting, or half a secret would get through.
	f.Quote = agent.Secrets.String(f.Quote)
	f.RootCause = agent.Secrets.String(f.RootCause)
	if c := localFault(agent, f); c.Failed() {
		return c
	}
	t := faultTarget(agent, f)
	words := text.Excerpt(f.Quote)
	page := DiscoveryPage
	switch {
	case agent.Mode == spec.WebSocket:
		page = LoginPage
	case f.JNLPFile:
		page = JNLPPage
	}
	switch f.Kind {
	case agentlog.UnknownName:
		return UnknownAgent(agent)
	case agentlog.WrongSecret:
		return BadSecret(agent)
	case agentlog.Busy:
		return AlreadyConnected(agent)
	case agentlog.Rejected:
		return because(cause.UnexpectedResponse, "Jenkins turns the agent down: "+words,
			"see the controller's log, and check "+agent.Name.Source)
	case agentlog.TooOld:
		return TooOld(agent, f.MinVersion)
	case agentlog.WrongIdentity:
		fix := t.fix()
		if t.Kind == Direct {
			fix = "correct JENKINS_INSTANCE_IDENTITY or " + t.Source
		}
		return because(cause.UntrustedCertificate,
			fmt.Sprintf("%s is not the controller that the agent expects: its identity differs", t), fix)
	case agentlog.ProtocolDisabled:
		return ProtocolDisabled("")
	case agentlog.WrongProtocol:
		return WrongProtocol(t, []byte(f.Answer))
	case agentlog.NotJenkins:
		return MissingHeader(t, Answer{Page: page, Code: 200}, "X-Instance-Identity or X-Jenkins-JNLP-Port")
	case agentlog.Status:
		return Status(t, Answer{Page: page, Code: f.Code})
	case agentlog.NotTLS:
		if t.Kind == Web {
			return WrongScheme(t)
		}
		return Untrusted(t, words)
	case agentlog.Untrusted, agentlog.BadTrustStore:
		if store := TrustStore(agent); store.Value != "" || f.Kind == agentlog.BadTrustStore {
			return badTrustStore(t, store, text.Excerpt(cmp.Or(f.RootCause, f.Quote)))
		}
		return Untrusted(t, words)
	case agentlog.WrongHostName:
		return WrongHostName(t, words, nil)
	case agentlog.Expired:
		return Expired(t, words)
	case agentlog.ProxyRefused:
		return ProxyRefused(t, f.Code, f.Quote)
	case agentlog.Unresolved:
		// Java does not tell a name that does not exist from a DNS that is silent. Only preflight does.
		return mayPass(HostNotFound(t, ""), false)
	case agentlog.Handshake:
		return mayPass(WebSocketBlocked(t, "the agent logs no cause"), false)
	case agentlog.Unexplained, agentlog.ConnectionFailed: // no fault of the network's, so no outage
		trouble := cmp.Or(text.Excerpt(f.RootCause), words, "the agent logs no cause")
		hint := "Java's stack trace in the log has the details; check its options in JAVA_OPTS, or " + t.fix()
		return mayPass(because(cause.Unreachable, fmt.Sprintf("Java cannot connect to %s: %s", t, trouble), hint), false)
	case agentlog.Silent, agentlog.Closed:
		if f.AtPort {
			return NoAnswer(t, f.Kind == agentlog.Closed)
		}
	}
	return Unreachable(t, words, "")
}

// Logged returns the cause that goes with an event of the agent's log, if it has one.
func Logged(agent *spec.Agent, e agentlog.Event) cause.Cause {
	switch {
	case e.Kind == agentlog.Handshaking:
		return stalledHandshake(faultTarget(agent, e.Fault))
	case e.Kind == agentlog.AttemptFailed || e.Fault != (agentlog.Fault{}):
		return Fault(agent, e.Fault)
	}
	return cause.Cause{}
}

// stalledHandshake is the cause to give if a handshake never ends. The machine finishes its message.
func stalledHandshake(t Target) cause.Cause {
	return because(cause.Unreachable, fmt.Sprintf("the handshake with %s", t),
		"the connection was accepted, so its address is right; a proxy or load balancer in between has stopped "+
			"passing data, large packets are dropped (check the MTU), or the controller is overloaded")
}

func faultTarget(agent *spec.Agent, f agentlog.Fault) Target {
	root := spec.URL{URL: &url.URL{Scheme: "http", Host: "the-controller", Path: "/"}, Source: "-jnlpUrl"}
	if roots := agent.Roots(); len(roots) > 0 {
		root = roots[0]
	}
	routes := route.New(agent)
	switch {
	case agent.Mode == spec.Direct:
		return PortTarget(agent, nil, "", "")
	case f.AtPort:
		return PortTarget(agent, root.URL, cmp.Or(f.Host, root.Hostname()), f.Port)
	case f.Kind == agentlog.Handshake:
		return WebTarget(root, routes.Upgrade(root.URL))
	case agent.Mode == spec.WebSocket:
		return WebTarget(root, routes.Login(root.URL))
	}
	return WebTarget(root, routes.Discovery(root.URL))
}
