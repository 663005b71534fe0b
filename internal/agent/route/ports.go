package route

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

// Ports returns the ports that the agent's sockets lead to: the controller's, or those of the proxies in between.
// host and port are the agent port as the agent has logged it, if it has.
func (t Table) Ports(agent *spec.Agent, host, port string) event.Ports {
	var ports event.Ports
	host = cmp.Or(strings.Trim(host, "[]"), agent.Address.Host)
	port = cmp.Or(port, agent.Address.Port)
	if port != "" {
		ports.Connection = append(ports.Connection, firstHop(t.Port(host), port))
	}
	for _, u := range agent.Roots() {
		webPort := cmp.Or(u.Port(), DefaultPort(u.Scheme))
		if port == "" && agent.Mode != spec.TCP {
			ports.Connection = append(ports.Connection, firstHop(t.Upgrade(u.URL), webPort))
		}
		ports.Attempt = append(ports.Attempt, firstHop(t.Discovery(u.URL), webPort), firstHop(t.Login(u.URL), webPort))
	}
	ports.Attempt = append(ports.Attempt, ports.Connection...)
	return ports
}

// firstHop returns the proxy's port if there is a proxy, and otherwise port.
func firstHop(proxy Proxy, port string) uint16 {
	if !proxy.Direct() {
		port = proxy.Port
	}
	number, _ := strconv.ParseUint(port, 10, 16) // no socket leads to port 0
	return uint16(number)
}
