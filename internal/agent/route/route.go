// Package route works out which way the agent takes to the controller. Java's
// rules for proxies are not Go's, and differ between the legs of a connection.
package route

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
)

// Proxy is an HTTP proxy. The zero value is a direct connection.
type Proxy struct {
	Host, Port string
	// Source is the setting that chose it, and Exemption the one that would not.
	Source, Exemption string
}

// Direct reports whether no proxy is used.
func (p Proxy) Direct() bool {
	return p.Host == ""
}

// String returns host:port.
func (p Proxy) String() string {
	return net.JoinHostPort(p.Host, p.Port)
}

// Table holds what Java chooses its routes by.
type Table struct {
	env        map[string]string
	properties map[string]string
	// Unknown says why the routes cannot be mirrored, if they cannot.
	Unknown string
}

// New returns the routes of an agent.
func New(agent *spec.Agent) Table {
	t := Table{env: agent.Env, properties: agent.Java.Properties()}
	for _, name := range []string{"socksProxyHost", "jdk.net.hosts.file", "sun.net.spi.nameservice.provider.1"} {
		if t.properties[name] != "" {
			t.Unknown = "-D" + name + " is set"
		}
	}
	if strings.EqualFold(t.properties["java.net.useSystemProxies"], "true") {
		t.Unknown = "-Djava.net.useSystemProxies is set"
	}
	if agent.Java.HasOption("@", "-XX:VMOptionsFile=") {
		t.Unknown = "Java reads options from a file"
	}
	return t
}

// Discovery is the route of tcpSlaveAgentListener/.
func (t Table) Discovery(u *url.URL) Proxy {
	if _, set := t.properties["http.proxyHost"]; !set && u.Scheme == "http" {
		if proxy := t.variable(u.Hostname()); !proxy.Direct() {
			return proxy
		}
	}
	return t.Login(u)
}

// Login is the route of a WebSocket agent's poll, which only properties choose.
func (t Table) Login(u *url.URL) Proxy {
	return t.property(u.Scheme, u.Hostname())
}

// Port is the route to the agent port, by CONNECT.
func (t Table) Port(host string) Proxy {
	proxy := t.property("http", host)
	if !proxy.Direct() || matchesNonProxyHosts(t.properties["http.nonProxyHosts"], host) {
		return proxy
	}
	return t.variable(host)
}

// Upgrade is the route of the WebSocket itself, by CONNECT.
func (t Table) Upgrade(u *url.URL) Proxy {
	host := u.Hostname()
	name := t.properties["http.proxyHost"]
	source := "-Dhttp.proxyHost"
	if name == "" {
		name = t.env["proxy_host"]
		source = "proxy_host"
	}
	if name != "" && u.Scheme == "http" && !t.noProxy(host) {
		port := cmp.Or(t.properties["http.proxyPort"], "80")
		proxy := Proxy{Host: name, Port: port, Source: source, Exemption: "no_proxy"}
		if host, port, err := net.SplitHostPort(name); err == nil {
			proxy.Host = host
			proxy.Port = port
		}
		return proxy
	}
	return cmp.Or(t.property("https", host), t.property("http", host))
}

// property mirrors the JVM's default proxy selector.
func (t Table) property(scheme, host string) Proxy {
	exempt, set := t.properties["http.nonProxyHosts"]
	if !set || exempt != "" {
		exempt += "|localhost|127.*|::1|0.0.0.0"
	}
	if matchesNonProxyHosts(exempt, host) {
		return Proxy{}
	}
	for _, prefix := range []string{scheme + ".proxy", "proxy"} {
		name := t.properties[prefix+"Host"]
		if name == "" {
			continue
		}
		port := t.properties[prefix+"Port"]
		if n, err := strconv.Atoi(port); err != nil || n == 0 {
			port = cmp.Or(t.properties["proxyPort"], DefaultPort(scheme))
		}
		return Proxy{Host: name, Port: port, Source: "-D" + prefix + "Host", Exemption: "-Dhttp.nonProxyHosts"}
	}
	return Proxy{}
}

// variable reads http_proxy, which counts in lower case only and needs a scheme.
func (t Table) variable(host string) Proxy {
	u, err := url.Parse(strings.TrimSpace(t.env["http_proxy"]))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || t.noProxy(host) {
		return Proxy{}
	}
	return Proxy{Host: u.Hostname(), Port: u.Port(), Source: "http_proxy", Exemption: "no_proxy"}
}

func (t Table) noProxy(host string) bool {
	value, set := t.env["no_proxy"]
	if !set {
		value = t.env["NO_PROXY"]
	}
	return matchesNoProxy(value, host)
}

// Ignored names a proxy variable that is set and does nothing for u, where a user might expect it to.
func (t Table) Ignored(u *url.URL) string {
	names := []string{"HTTP_PROXY", "http_proxy"}
	if u.Scheme == "https" {
		names = append([]string{"https_proxy", "HTTPS_PROXY"}, names...)
	}
	for _, name := range names {
		if t.env[name] != "" && !t.noProxy(u.Hostname()) {
			return name
		}
	}
	return ""
}

// DefaultPort returns the port of http or https.
func DefaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}
