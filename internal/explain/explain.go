// Package explain words causes and their hints. Preflight and the agent's log
// find the same faults, so both go through here.
package explain

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// Kind says which of the addresses of the controller a Target is.
type Kind int

// The kinds. Advertised is the agent port as discovery names it.
const (
	Web Kind = iota
	Tunnel
	Advertised
	Direct
)

// Target is somewhere that the agent has to reach.
type Target struct {
	Kind       Kind
	Host, Port string
	// Source is the setting that named it.
	Source string
	// URL is the root URL that led here, if there is one.
	URL   *url.URL
	Proxy route.Proxy
}

// WebTarget returns the target of a root URL.
func WebTarget(u spec.URL, proxy route.Proxy) Target {
	return Target{
		Kind: Web, Host: u.Hostname(), Port: cmp.Or(u.Port(), route.DefaultPort(u.Scheme)),
		Source: u.Source, URL: u.URL, Proxy: proxy,
	}
}

// PortTarget returns the agent port, given what discovery at root advertised.
func PortTarget(agent *spec.Agent, root *url.URL, host, port string) Target {
	t := Target{
		Kind: Tunnel, Host: cmp.Or(agent.Address.Host, host), Port: cmp.Or(agent.Address.Port, port),
		Source: agent.Address.Source, URL: root,
	}
	switch {
	case agent.Mode == spec.Direct:
		t.Kind = Direct
	case t.Source == "":
		t.Kind = Advertised
		t.Source = "the agent port that Jenkins advertises"
	}
	t.Proxy = route.New(agent).Port(t.Host)
	return t
}

// Address returns host:port.
func (t Target) Address() string {
	return net.JoinHostPort(t.Host, t.Port)
}

// String names the target, its setting and any proxy on the way.
func (t Target) String() string {
	s := fmt.Sprintf("%s (%s)", t.Address(), t.Source)
	if !t.Proxy.Direct() {
		s += fmt.Sprintf(" through the proxy %s (%s)", t.Proxy, t.Proxy.Source)
	}
	return s
}

// controller reports whether the controller is down if the target is.
func (t Target) controller() bool {
	return t.Kind == Web || t.Kind == Direct
}

// loopback reports whether the target is in the pod itself.
func (t Target) loopback() bool {
	address, _ := netip.ParseAddr(t.Host)
	return strings.EqualFold(t.Host, "localhost") || address.IsLoopback() || address.IsUnspecified()
}

// fix names the place where the target is set.
func (t Target) fix() string {
	switch t.Kind {
	case Tunnel:
		return `correct "Jenkins tunnel" in the cloud's settings`
	case Advertised:
		return `set JENKINS_TUNNEL ("Jenkins tunnel" in the cloud's settings) to the Service that exposes the agent port`
	case Direct:
		return fmt.Sprintf(`correct %s: the plugin derives it from the URL's host, `+
			`so if that does not serve the agent port, turn off "Direct Connection" in the cloud's settings`, t.Source)
	default:
		return fmt.Sprintf(`correct %s ("Jenkins URL" in the cloud's settings)`, t.Source)
	}
}

// bypass says how to go around the proxy, if there is one.
func (t Target) bypass() string {
	if t.Proxy.Direct() {
		return ""
	}
	return fmt.Sprintf("; to go around the proxy %s (%s), add %q to %s",
		t.Proxy, t.Proxy.Source, t.Host, t.Proxy.Exemption)
}

func because(reason cause.Reason, message, hint string) cause.Cause {
	return cause.Cause{Reason: reason, Message: message, Hint: cause.NameCloudFields(hint)}
}

// mayPass marks a fault of the way to a server. down says whether that server is the controller itself.
func mayPass(c cause.Cause, down bool) cause.Cause {
	c.Transient = true
	c.Outage = down
	return c
}

func wrongProtocol(c cause.Cause) cause.Cause {
	c.WrongProtocol = true
	return c
}
