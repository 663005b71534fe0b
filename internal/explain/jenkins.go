package explain

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// The pages that the agent asks for, below the root URL.
const (
	DiscoveryPage = "tcpSlaveAgentListener/"
	LoginPage     = "login"
	WebSocketPage = "wsagents/"
	JarPage       = "jnlpJars/agent.jar"
	JNLPPage      = "computer/NAME/jenkins-agent.jnlp"
)

// Answer is a page's answer that the agent cannot go on with.
type Answer struct {
	Page string
	Code int
	// Location is where redirects led, if there were any.
	Location *url.URL
}

func (a Answer) describe(t Target) string {
	s := fmt.Sprintf("%s%s (%s)", t.URL, a.Page, t.Source)
	if a.Location != nil {
		shown := *a.Location
		shown.User = nil
		shown.RawQuery = "" // it holds nonces, which would make each attempt a new cause
		s += " redirects to " + text.Excerpt(shown.String())
		if a.Code/100 == 3 {
			return s
		}
		s += ", which"
	}
	return strings.TrimSpace(fmt.Sprintf("%s answers %d %s", s, a.Code, http.StatusText(a.Code)))
}

func (a Answer) exempt(t Target) string {
	return fmt.Sprintf("exempt /%s from single sign-on and access rules in front of Jenkins, "+
		"or set %s to the controller's own Service", a.Page, t.Source)
}

// Status is for a page that does not answer 200.
func Status(t Target, a Answer) cause.Cause {
	message := a.describe(t)
	switch {
	case a.Code >= 500:
		return mayPass(because(cause.ControllerUnavailable, message,
			"the controller is starting, or what is in front of it cannot reach it; see its log"+t.bypass()), true)
	case a.Code == http.StatusTooManyRequests || a.Code == http.StatusRequestTimeout:
		hint := "what is in front of Jenkins is overloaded, or limits the rate of requests" + t.bypass()
		return mayPass(because(cause.UnexpectedResponse, message, hint), false)
	case a.Code == http.StatusProxyAuthRequired:
		return because(cause.UnexpectedResponse, message,
			"give the proxy's USER:PASSWORD as -proxyCredentials in REMOTING_OPTS"+t.bypass())
	case a.Location != nil && a.Location.Scheme != t.URL.Scheme && strings.HasSuffix(a.Location.Path, a.Page):
		root := url.URL{Scheme: a.Location.Scheme, Host: a.Location.Host, Path: strings.TrimSuffix(a.Location.Path, a.Page)}
		return because(cause.UnexpectedResponse, message,
			fmt.Sprintf("Java follows no redirect between http and https; set %s to %q", t.Source, text.Excerpt(root.String())))
	case a.Code == http.StatusNotFound && a.Location == nil:
		hint := fmt.Sprintf("if Jenkins runs under a context path (--prefix, jenkinsUriPrefix), add it to %s", t.Source)
		switch a.Page {
		case JNLPPage:
			hint = "Jenkins has no such node, or " + hint
		case DiscoveryPage:
			hint = `turn on "TCP port for inbound agents" in Manage Jenkins > Security; ` + hint +
				"; or use WebSocket (JENKINS_WEB_SOCKET=true)"
		}
		return because(cause.ListenerNotFound, message, hint+t.bypass())
	case a.Code == http.StatusUnauthorized && a.Page == DiscoveryPage:
		return because(cause.UnexpectedResponse, message,
			a.exempt(t)+", or give -credentials USER:PASSWORD in REMOTING_OPTS"+t.bypass())
	}
	return because(cause.UnexpectedResponse, message, a.exempt(t)+t.bypass())
}

// MissingHeader is for a discovery page that answers 200 and is of no use.
func MissingHeader(t Target, a Answer, header string) cause.Cause {
	hint := fmt.Sprintf("a proxy in front of Jenkins must pass that header on; "+
		"if this is a login page or not Jenkins at all, %s", t.fix())
	if a.Location != nil {
		hint = a.exempt(t)
	}
	return because(cause.UnexpectedResponse, fmt.Sprintf("%s without a valid %s header", a.describe(t), header), hint)
}

// ProtocolDisabled is for a controller that does not offer JNLP4.
func ProtocolDisabled(offered string) cause.Cause {
	message := "the controller does not offer the JNLP4-connect protocol"
	if offered != "" {
		message += fmt.Sprintf(", only %q", text.Excerpt(offered))
	}
	return because(cause.UnexpectedResponse, message,
		`turn on "Inbound TCP Agent Protocol/4" in Manage Jenkins > Security, check JENKINS_PROTOCOLS, `+
			`or set JENKINS_WEB_SOCKET=true`)
}

// TooOld is for a jar that is older than the controller allows.
func TooOld(agent *spec.Agent, needed string) cause.Cause {
	have := cmp.Or(string(agent.Java.JarVersion()), "older")
	c := because(cause.IncompatibleAgent,
		fmt.Sprintf("the controller needs remoting %s or newer, and %s is %s",
			text.Excerpt(needed), agent.Java.Jar.Value, have),
		"use a newer agent image, or set LAUNCHER_FETCH_JAR=true to use the controller's own jar")
	c.Remedy.FetchJar = true
	return c
}

// NotAJar is for an answer of the controller that cannot be used as the agent's jar.
func NotAJar(t Target, a Answer, trouble string) cause.Cause {
	message := a.describe(t)
	if trouble != "" {
		message += ", and that is no agent jar: " + text.Excerpt(trouble)
	}
	return because(cause.UnexpectedResponse, message,
		"LAUNCHER_FETCH_JAR takes the jar from that host only; "+a.exempt(t)+t.bypass())
}

// UnknownAgent is for a name that Jenkins does not know.
func UnknownAgent(agent *spec.Agent) cause.Cause {
	return because(cause.UnknownAgent,
		fmt.Sprintf("Jenkins has no inbound agent named %q (%s)", agent.Name.Value, agent.Name.Source),
		fmt.Sprintf("the node was removed, or belongs to another controller; "+
			"if this pod is new, check %s and JENKINS_URL", agent.Name.Source))
}

// BadSecret is for a secret that Jenkins turns down.
func BadSecret(agent *spec.Agent) cause.Cause {
	hint := fmt.Sprintf("set %s to the secret on the node's page in Jenkins; "+
		"it changes with the node's name and the controller's key", agent.Secret.Source)
	if agent.Mode == spec.WebSocket {
		hint += "; a proxy that forbids /wsagents/ gives the same 403"
	}
	message := fmt.Sprintf("Jenkins refuses the secret (%s) of the agent %q", agent.Secret.Source, agent.Name.Value)
	return because(cause.BadSecret, message, hint)
}

// AlreadyConnected is for a name that is in use.
func AlreadyConnected(agent *spec.Agent) cause.Cause {
	c := because(cause.AlreadyConnected, fmt.Sprintf("Jenkins still holds a connection of the agent %q", agent.Name.Value),
		fmt.Sprintf("if another pod has the same %s, stop it; "+
			"after a cut, Jenkins needs up to 9 minutes to drop the old connection, "+
			"so raise the idle timeout of the load balancer or ingress in between", agent.Name.Source))
	return mayPass(c, false)
}

// notFromJenkins are answers to wsagents/ that only something in front of Jenkins gives.
var notFromJenkins = []int{
	http.StatusUnauthorized, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
}

// WebSocketAnswer is for what wsagents/ says to the agent's headers without an upgrade.
func WebSocketAnswer(agent *spec.Agent, t Target, a Answer, body string, secretWorked bool) cause.Cause {
	unknownName := strings.Contains(body, "no such agent") || strings.Contains(body, "is not an inbound agent")
	switch {
	case a.Code >= 400 && strings.Contains(body, "already connected"): // 500 before Jenkins 2.511
		return AlreadyConnected(agent)
	case a.Code == http.StatusBadRequest && unknownName:
		return UnknownAgent(agent)
	case a.Code == http.StatusForbidden && !secretWorked:
		return BadSecret(agent)
	case a.Code == http.StatusForbidden:
		return because(cause.UnexpectedResponse, a.describe(t)+", although this secret has worked before", a.exempt(t))
	case a.Code == http.StatusBadRequest && strings.Contains(body, "only for use from agent.jar"):
		return because(cause.WebSocketBlocked, a.describe(t)+": the agent's headers do not reach Jenkins",
			"the proxy in front of Jenkins must pass Node-Name, Secret-Key and X-Remoting-Capability on")
	case a.Code == http.StatusBadRequest && strings.Contains(body, "only WS connections"):
		return WebSocketBlocked(t, "Jenkins accepts the name and the secret, so the upgrade is lost on the way")
	case a.Code == http.StatusNotFound:
		return because(cause.WebSocketBlocked, a.describe(t),
			"route /wsagents/ to Jenkins, which must be 2.217 or newer and run on its own Jetty; or unset JENKINS_WEB_SOCKET")
	case a.Code >= 500 || a.Code/100 == 3 || slices.Contains(notFromJenkins, a.Code):
		return Status(t, a)
	}
	return WebSocketBlocked(t, fmt.Sprintf("without an upgrade it answers %d", a.Code))
}

// WebSocketBlocked is for a handshake that fails for no better reason.
func WebSocketBlocked(t Target, evidence string) cause.Cause {
	return because(cause.WebSocketBlocked,
		fmt.Sprintf("the WebSocket handshake with %s%s fails: %s", t.URL, WebSocketPage, evidence),
		"the proxy or ingress in front of Jenkins must pass the Upgrade and Connection headers on over HTTP/1.1 "+
			"(nginx: proxy_http_version 1.1 and proxy_set_header for both); or unset JENKINS_WEB_SOCKET"+t.bypass())
}
