package preflight

import (
	"context"
	"maps"
	"net/http"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

// askWebSocket finds the cause of a handshake error, which the agent logs alike
// for every cause. Jenkins checks the name and the secret before the upgrade,
// so a request without Upgrade gets its verdict and opens no channel.
//
// The request carries the secret. So it follows no redirect, and goes over TLS
// that Go cannot verify only if Java was told not to verify either.
func (p prober) askWebSocket(ctx context.Context, secretWorked bool) (c cause.Cause, asked bool) {
	root := p.agent.URLs[0]
	r := request{
		target: explain.WebTarget(root, p.routes.Upgrade(root.URL)), page: explain.WebSocketPage, tunnel: true,
		header: http.Header{
			"Node-Name":             {p.agent.Name.Value},
			"Secret-Key":            {p.agent.Secret.Value},
			"X-Remoting-Capability": {spec.Capability},
		},
	}
	maps.Copy(r.header, p.agent.Headers)
	r.header.Del("Upgrade")
	if root.Scheme == "http" {
		r.proxyCredentials = p.agent.ProxyCredentials
	}
	answer, failure := p.fetch(ctx, r, probeTimeout)
	if failure.Failed() {
		return explain.WebSocketBlocked(r.target, "the launcher could not ask why: "+failure.Message), false
	}
	return explain.WebSocketAnswer(p.agent, r.target, answer.Answer, answer.body, secretWorked), true
}
