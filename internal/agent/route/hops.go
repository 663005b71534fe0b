package route

import (
	"cmp"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
)

// Hop is the first machine on the way to an address: its proxy, or itself.
type Hop struct {
	Host, Port string
}

func hop(proxy Proxy, host, port string) Hop {
	if proxy.Direct() {
		return Hop{host, port}
	}
	return Hop{proxy.Host, proxy.Port}
}

// Hops returns where the agent's connection can lead first, given the agent port
// that it has logged, if any. ports adds those of the requests that come before it.
func (t Table) Hops(agent *spec.Agent, host, port string) (connection []Hop, ports []string) {
	host, port = cmp.Or(strings.Trim(host, "[]"), agent.Address.Host), cmp.Or(port, agent.Address.Port)
	if port != "" {
		connection = append(connection, hop(t.Port(host), host, port))
	}
	for _, u := range agent.Roots() {
		webHost, webPort := u.Hostname(), cmp.Or(u.Port(), DefaultPort(u.Scheme))
		// A WebSocket that goes another way than we think would leave just a kept-alive socket to be taken for it.
		if port == "" && agent.Mode != spec.TCP && t.Unknown == "" {
			connection = append(connection, hop(t.Upgrade(u.URL), webHost, webPort))
		}
		ports = append(ports, hop(t.Discovery(u.URL), webHost, webPort).Port, hop(t.Login(u.URL), webHost, webPort).Port)
	}
	for _, h := range connection {
		ports = append(ports, h.Port)
	}
	return connection, ports
}
