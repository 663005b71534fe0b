package explain

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Fault is for a failure as the agent logged it.
func Fault(agent *remoting.Agent, f remoting.Fault) cause.Cause {
	// Redact before cutting, or half a secret would get through.
	f.Words = agent.Secrets.String(f.Words)
	if c := localFault(agent, f); c.Failed() {
		return c
	}
	t, words := faultTarget(agent, f), text.Excerpt(f.Words)
	page := DiscoveryPage
	if agent.Mode == remoting.WebSocket {
		page = LoginPage
	}
	switch f.Kind {
	case remoting.UnknownName:
		return UnknownAgent(agent)
	case remoting.WrongSecret:
		return BadSecret(agent)
	case remoting.Busy:
		return AlreadyConnected(agent)
	case remoting.Rejected:
		return because(cause.UnexpectedResponse, "Jenkins turns the agent down: "+words, "see the controller's log, and check "+agent.Name.Source)
	case remoting.TooOld:
		return TooOld(agent, remoting.WordAfter(f.Words, "Agent version "))
	case remoting.WrongIdentity:
		fix := t.fix()
		if t.Leg == Direct {
			fix = "correct JENKINS_INSTANCE_IDENTITY or " + t.Source
		}
		return because(cause.UntrustedCertificate, fmt.Sprintf("%s is not the controller that the agent expects: its identity differs", t), fix)
	case remoting.ProtocolDisabled:
		return ProtocolDisabled("")
	case remoting.WrongProtocol:
		answer, _ := hex.DecodeString(remoting.WordAfter(f.Words, " got 0x"))
		return WrongProtocol(t, answer)
	case remoting.NotJenkins:
		return MissingHeader(t, Answer{Page: page, Code: 200}, "X-Instance-Identity or X-Jenkins-JNLP-Port")
	case remoting.Status:
		return Status(t, Answer{Page: page, Code: f.Code})
	case remoting.Untrusted, remoting.TLSFailed:
		if t.Leg == Web && strings.Contains(words, "unrecognized SSL message") {
			return WrongScheme(t)
		}
		return Untrusted(t, words, nil)
	case remoting.ProxyRefused:
		code, _ := strconv.Atoi(cmp.Or(remoting.WordAfter(f.Words, "HTTP/1.1 "), remoting.WordAfter(f.Words, "HTTP/1.0 ")))
		return ProxyRefused(t, code, f.Words)
	case remoting.Unresolved:
		return HostNotFound(t, "")
	case remoting.Handshake:
		return WebSocketBlocked(t, "the agent logs no cause")
	case remoting.Silent, remoting.Closed:
		if f.AtPort {
			return Mute(t, f.Kind == remoting.Closed)
		}
	}
	return Unreachable(t, cmp.Or(words, "the agent logs no cause"), "")
}

// localFault is for the faults that have nothing to do with the network.
func localFault(agent *remoting.Agent, f remoting.Fault) cause.Cause {
	words, java := text.Excerpt(f.Words), agent.Java
	switch f.Kind {
	case remoting.Usage:
		if strings.Contains(words, "No such file: /proc/") {
			return because(cause.InvalidConfig, "Java cannot read the secret from the launcher: "+words,
				"Java must run as the launcher's user; set runAsUser on the container, not a user switch in "+java.ProgramSource)
		}
		return because(cause.InvalidConfig, "the agent rejects its options: "+words,
			"correct REMOTING_OPTS or the container's args; jnlp-launcher -help lists this agent's options")
	case remoting.BadJVMOption:
		return because(cause.InvalidConfig, "Java rejects its options: "+words,
			"correct "+cmp.Or(java.OptionsSource, "JAVA_OPTS")+", JAVA_TOOL_OPTIONS or JDK_JAVA_OPTIONS")
	case remoting.BadJar:
		return NoJar(java, words)
	case remoting.BadWorkDir:
		return because(cause.WorkDirUnusable, "the agent cannot use its work directory: "+words,
			"set JENKINS_AGENT_WORKDIR to a writable volume, such as an emptyDir; for a volume that root owns, set fsGroup in the pod's securityContext")
	case remoting.BadAddress:
		return because(cause.InvalidConfig, "the agent rejects the address of the agent port: "+words,
			`set `+cmp.Or(agent.Address.Source, "JENKINS_TUNNEL")+` to HOST:PORT, such as "jenkins-agent:50000"`)
	case remoting.BadIdentity:
		return because(cause.InvalidConfig, "JENKINS_INSTANCE_IDENTITY is not a public key in base64",
			"set JENKINS_INSTANCE_IDENTITY to the X-Instance-Identity header of the controller's tcpSlaveAgentListener/")
	case remoting.JavaTooOld:
		needed, have := "a newer Java", cmp.Or(javaOf(remoting.WordAfter(f.Words, "versions up to ")), "an older one")
		if release := javaOf(remoting.WordAfter(f.Words, "(class file version ")); release != "" {
			needed = release
		}
		return because(cause.IncompatibleAgent, fmt.Sprintf("a class from Jenkins needs %s, and the agent runs on %s", needed, have),
			fmt.Sprintf("use an agent image with %s, or point JENKINS_JAVA_BIN at one", needed))
	}
	return cause.Cause{}
}

// javaOf turns a class file version such as "65.0)," into "Java 21".
func javaOf(classVersion string) string {
	major, _, _ := strings.Cut(classVersion, ".")
	n, err := strconv.Atoi(major)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("Java %d", n-44)
}

func faultTarget(agent *remoting.Agent, f remoting.Fault) Target {
	root := remoting.URL{URL: &url.URL{Scheme: "http", Host: "the-controller", Path: "/"}, Source: "-jnlpUrl"}
	if len(agent.URLs) > 0 {
		root = agent.URLs[0]
	}
	routes := route.New(agent)
	switch {
	case agent.Mode == remoting.Direct:
		return PortTarget(agent, nil, "", "")
	case f.AtPort:
		colon := strings.LastIndexByte(f.Address, ':')
		return PortTarget(agent, root.URL, cmp.Or(f.Address[:max(colon, 0)], root.Hostname()), f.Address[colon+1:])
	case f.Kind == remoting.Handshake:
		return WebTarget(root, routes.Upgrade(root.URL))
	case agent.Mode == remoting.WebSocket:
		return WebTarget(root, routes.Login(root.URL))
	}
	return WebTarget(root, routes.Discovery(root.URL))
}

// NoJar is for a jar that is missing or is none.
func NoJar(java remoting.Java, trouble string) cause.Cause {
	return because(cause.InvalidConfig, fmt.Sprintf("cannot use the agent jar %q (%s): %s", java.Jar.Value, java.Jar.Source, trouble),
		"use an image that is based on jenkins/inbound-agent, or set JENKINS_AGENT_FILE to the path of agent.jar")
}

// NoJava is for a Java that cannot be run.
func NoJava(java remoting.Java, err error) cause.Cause {
	return because(cause.InvalidConfig, fmt.Sprintf("cannot run Java as %q (%s): %v", java.Program[0], java.ProgramSource, err),
		"use an image with a Java runtime, or point JENKINS_JAVA_BIN or JAVA_HOME at one")
}
