package explain

import (
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// HostNotFound is for a name that does not resolve. trouble is empty if DNS
// said that there is no such name.
func HostNotFound(t Target, trouble string) cause.Cause {
	host := t.Host
	source := t.Source
	hint := t.fix()
	if !t.Proxy.Direct() {
		host = t.Proxy.Host
		source = t.Proxy.Source
		hint = "correct " + t.Proxy.Source + t.bypass()
	}
	message := fmt.Sprintf("cannot resolve %q (%s)", text.Excerpt(host), source)
	if trouble != "" {
		hint = "DNS itself does not answer; check the cluster's DNS, the pod's dnsPolicy, " +
			"and that its network policy allows port 53"
		return mayPass(because(cause.HostNotFound, message+": "+trouble, hint), false)
	}
	if !strings.Contains(host, ".") {
		hint += "; a Service of another namespace is NAME.NAMESPACE"
	}
	return because(cause.HostNotFound, message, hint+searchAdvice(host, searchDomains()))
}

// ControllerIsAt adds to HostNotFound a host that has answered on the agent port.
func ControllerIsAt(t Target, host string) cause.Cause {
	c := HostNotFound(t, "")
	c.Hint = cause.NameCloudFields(fmt.Sprintf("the controller is at %q; %s", host, t.fix()))
	return c
}

func searchDomains() []string {
	conf, _ := files.Read("/etc/resolv.conf", 64<<10)
	var domains []string
	for line := range strings.Lines(string(conf)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "search" {
			domains = fields[1:]
		}
	}
	return domains
}

// searchAdvice lists the search domains, and corrects a name that assumes another cluster domain.
func searchAdvice(host string, domains []string) string {
	if len(domains) == 0 {
		return ""
	}
	advice := " (search domains: " + text.Excerpt(strings.Join(domains, " ")) + ")"
	service, assumed, qualified := strings.Cut(strings.TrimSuffix(host, "."), ".svc.")
	for _, domain := range domains {
		if actual, ok := strings.CutPrefix(strings.TrimSuffix(domain, "."), "svc."); ok && qualified && actual != assumed {
			return fmt.Sprintf("; this cluster's domain is %q, so try %q%s", actual, service+".svc."+actual, advice)
		}
	}
	return advice
}

// OnlyJavaCannotResolve rewords Java's HostNotFound for a name that the launcher could resolve.
func OnlyJavaCannotResolve(c cause.Cause) cause.Cause {
	c.Hint = "the launcher resolves this name, but Java does not; " +
		"the resolver of musl (Alpine) stops at a search domain that answers badly, " +
		"so use a glibc image, a full name, or ndots: 1 in the pod's dnsConfig" + searchAdvice("", searchDomains())
	return c
}

// Unreachable is for a connection that is refused, times out or breaks.
// ignored names a proxy variable that Java does not use here.
func Unreachable(t Target, trouble, ignored string) cause.Cause {
	hint := "check that the Service exposes this port and that network policies allow it, or " + t.fix()
	switch {
	case !t.Proxy.Direct():
		hint = "check " + t.Proxy.Source + t.bypass()
	case t.loopback():
		hint = fmt.Sprintf("%s is this pod itself, not the controller; %s", t.Host, t.fix())
	case ignored != "" && t.URL != nil:
		hint = fmt.Sprintf("Java ignores %s here; if the controller is behind a proxy, "+
			"put -D%[2]s.proxyHost and -D%[2]s.proxyPort in JAVA_OPTS; otherwise %s",
			ignored, t.URL.Scheme, t.fix())
	case t.controller():
		hint = "check that the controller is up and that network policies allow this port, or " + t.fix()
	case t.Kind == Advertised:
		hint = "the URL answers, but its host does not serve the agent port; " + t.fix() + ", or set JENKINS_WEB_SOCKET=true"
	}
	return mayPass(because(cause.Unreachable, fmt.Sprintf("cannot connect to %s: %s", t, trouble), hint), t.controller())
}

// ProxyRefused is for a proxy that answers CONNECT with an error.
func ProxyRefused(t Target, code int, answer string) cause.Cause {
	hint := fmt.Sprintf("the proxy must allow CONNECT to port %s and reach that host%s", t.Port, t.bypass())
	if code == 407 {
		hint = "give the proxy's USER:PASSWORD as -proxyCredentials in REMOTING_OPTS; " +
			"Java sends them with every CONNECT only if JAVA_OPTS has -Djdk.http.auth.tunneling.disabledSchemes=" + t.bypass()
	}
	message := fmt.Sprintf("cannot connect to %s: the proxy answered %q", t, text.Excerpt(answer))
	c := because(cause.Unreachable, message, hint)
	if code < 500 {
		return c
	}
	return mayPass(c, t.controller())
}

// WrongProtocol is for an agent port that answers like something else.
func WrongProtocol(t Target, answer []byte) cause.Cause {
	what := fmt.Sprintf("%q", text.Excerpt(string(answer)))
	hint := t.fix()
	switch s := string(answer); {
	case strings.HasPrefix(s, "HTTP/") || strings.HasPrefix(s, "<"):
		what = "HTTP"
		hint = "this is a web port, or a mesh or ingress takes it for one; name the Service port tcp-agent (Istio), " +
			"set JENKINS_WEB_SOCKET=true, or " + hint
	case strings.HasPrefix(s, "\x15\x03") || strings.HasPrefix(s, "\x16\x03"):
		what = "TLS"
		hint = "the agent port must be passed through as plain TCP, since the agent brings its own TLS; " +
			"set JENKINS_WEB_SOCKET=true, or " + hint
	case strings.HasPrefix(s, "SSH-"):
		what = "SSH"
	case len(s) >= 4 && s[0] == 0 && s[3] == 4: // a SETTINGS frame
		what = "HTTP/2"
	}
	return because(cause.UnexpectedResponse, fmt.Sprintf("%s answers %s, not the agent protocol", t, what), hint)
}

// NoAnswer is for an agent port that accepts a connection and then says nothing.
func NoAnswer(t Target, closed bool) cause.Cause {
	how := "stays silent"
	if closed {
		how = "closes it"
	}
	return mayPass(because(cause.Unreachable, fmt.Sprintf("%s accepts a connection and %s", t, how),
		"a load balancer or mesh proxy with no controller behind it does that, and so does a web port; "+
			"check what serves this port, or "+t.fix()),
		t.controller())
}

// WrongScheme is for a URL whose port speaks the other one of HTTP and HTTPS.
func WrongScheme(t Target) cause.Cause {
	other := *t.URL
	other.Scheme = map[string]string{"http": "https", "https": "http"}[t.URL.Scheme]
	return wrongProtocol(because(cause.UnexpectedResponse,
		fmt.Sprintf("%s speaks %s, not %s", t, strings.ToUpper(other.Scheme), strings.ToUpper(t.URL.Scheme)),
		fmt.Sprintf("set %s to %q, or correct its port", t.Source, other.String())))
}

// AgentPortAsURL is for a URL that names the agent port.
func AgentPortAsURL(t Target) cause.Cause {
	message := fmt.Sprintf("%s is the controller's agent port, not its web port", t)
	return wrongProtocol(because(cause.ListenerNotFound, message,
		t.fix()+" to the web port, usually 8080; the agent port belongs in JENKINS_TUNNEL"))
}

// NotHTTP is for a URL whose answer cannot be read as HTTP.
func NotHTTP(t Target, trouble string) cause.Cause {
	return wrongProtocol(because(cause.UnexpectedResponse, fmt.Sprintf("cannot read the answer of %s: %s", t, trouble),
		"this may be the agent port, or another service; "+t.fix()))
}
