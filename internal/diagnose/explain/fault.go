package explain

import (
	"cmp"
	"fmt"
	"net/url"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Fault is for a failure as the agent logged it.
func Fault(agent *spec.Agent, f agentlog.Fault) cause.Cause {
	// Redact before cutting, or half a secret would get through.
	f.Quote = agent.Secrets.String(f.Quote)
	if c := localFault(agent, f); c.Failed() {
		return c
	}
	t, words := faultTarget(agent, f), text.Excerpt(f.Quote)
	page := DiscoveryPage
	if agent.Mode == spec.WebSocket {
		page = LoginPage
	}
	switch f.Kind {
	case agentlog.UnknownName:
		return UnknownAgent(agent)
	case agentlog.WrongSecret:
		return BadSecret(agent)
	case agentlog.Busy:
		return AlreadyConnected(agent)
	case agentlog.Rejected:
		return because(cause.UnexpectedResponse, "Jenkins turns the agent down: "+words, "see the controller's log, and check "+agent.Name.Source)
	case agentlog.TooOld:
		return TooOld(agent, f.MinVersion)
	case agentlog.WrongIdentity:
		fix := t.fix()
		if t.Kind == Direct {
			fix = "correct JENKINS_INSTANCE_IDENTITY or " + t.Source
		}
		return because(cause.UntrustedCertificate, fmt.Sprintf("%s is not the controller that the agent expects: its identity differs", t), fix)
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
	case agentlog.Untrusted:
		return Untrusted(t, words)
	case agentlog.WrongHostName:
		return WrongHostName(t, words, nil)
	case agentlog.Expired:
		return Expired(t, words)
	case agentlog.ProxyRefused:
		return ProxyRefused(t, f.Code, f.Quote)
	case agentlog.Unresolved:
		return HostNotFound(t, "")
	case agentlog.Handshake:
		return WebSocketBlocked(t, "the agent logs no cause")
	case agentlog.Silent, agentlog.Closed:
		if f.AtPort {
			return NoAnswer(t, f.Kind == agentlog.Closed)
		}
	}
	return Unreachable(t, cmp.Or(words, "the agent logs no cause"), "")
}

// localFault is for the faults that have nothing to do with the network.
func localFault(agent *spec.Agent, f agentlog.Fault) cause.Cause {
	words, java := text.Excerpt(f.Quote), agent.Java
	switch f.Kind {
	case agentlog.SecretUnreadable:
		return because(cause.InvalidConfig, "Java cannot read the secret from the launcher: "+words,
			"Java must run as the launcher's user; set runAsUser on the container, not a user switch in "+java.ProgramSource)
	case agentlog.Usage:
		return because(cause.InvalidConfig, "the agent rejects its options: "+words,
			"correct REMOTING_OPTS or the container's args; jnlp-launcher -help lists this agent's options")
	case agentlog.BadJVMOption:
		return because(cause.InvalidConfig, "Java rejects its options: "+words,
			"correct "+cmp.Or(java.OptionsSource, "JAVA_OPTS")+", JAVA_TOOL_OPTIONS or JDK_JAVA_OPTIONS")
	case agentlog.BadJar:
		return NoJar(java, words)
	case agentlog.BadWorkDir:
		return because(cause.WorkDirUnusable, "the agent cannot use its work directory: "+words,
			"set JENKINS_AGENT_WORKDIR to a writable volume, such as an emptyDir; for a volume that root owns, set fsGroup in the pod's securityContext")
	case agentlog.BadAddress:
		return because(cause.InvalidConfig, "the agent rejects the address of the agent port: "+words,
			`set `+cmp.Or(agent.Address.Source, "JENKINS_TUNNEL")+` to HOST:PORT, such as "jenkins-agent:50000"`)
	case agentlog.BadIdentity:
		return because(cause.InvalidConfig, "JENKINS_INSTANCE_IDENTITY is not a public key in base64",
			"set JENKINS_INSTANCE_IDENTITY to the X-Instance-Identity header of the controller's tcpSlaveAgentListener/")
	case agentlog.JavaTooOld:
		needed, have := javaName(f.NeededJava, "a newer Java"), javaName(f.OwnJava, "an older one")
		return because(cause.IncompatibleAgent, fmt.Sprintf("a class from Jenkins needs %s, and the agent runs on %s", needed, have),
			fmt.Sprintf("use an agent image with %s, or point JENKINS_JAVA_BIN at one", needed))
	}
	return cause.Cause{}
}

func javaName(release int, unknown string) string {
	if release == 0 {
		return unknown
	}
	return fmt.Sprint("Java ", release)
}

func faultTarget(agent *spec.Agent, f agentlog.Fault) Target {
	root := spec.URL{URL: &url.URL{Scheme: "http", Host: "the-controller", Path: "/"}, Source: "-jnlpUrl"}
	if len(agent.URLs) > 0 {
		root = agent.URLs[0]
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

// NoJar is for a jar that is missing or is none.
func NoJar(java spec.Java, trouble string) cause.Cause {
	return because(cause.InvalidConfig, fmt.Sprintf("cannot use the agent jar %q (%s): %s", java.Jar.Value, java.Jar.Source, trouble),
		"use an image that is based on jenkins/inbound-agent, or set JENKINS_AGENT_FILE to the path of agent.jar")
}

// NoJava is for a Java that cannot be run.
func NoJava(java spec.Java, err error) cause.Cause {
	return because(cause.InvalidConfig, fmt.Sprintf("cannot run Java as %q (%s): %v", java.Program[0], java.ProgramSource, err),
		"use an image with a Java runtime, or point JENKINS_JAVA_BIN or JAVA_HOME at one")
}
