package preflight

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

// guessTimeout bounds the search for a better hint.
const guessTimeout = time.Second

// root checks one URL, and the agent port that belongs to it.
func (p prober) root(ctx context.Context, root spec.URL) Report {
	if p.agent.Mode == spec.WebSocket {
		report := skipped("not used in WebSocket mode")
		report[0], report[1], _ = p.page(ctx, root)
		return report
	}

	// A whole tunnel does not depend on discovery, so both are probed at once.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var portDNS, port Check
	var early sync.WaitGroup
	whole := p.agent.Address.Host != "" && p.agent.Address.Port != ""
	if whole {
		early.Go(func() { portDNS, port = p.port(ctx, explain.PortTarget(p.agent, root.URL, "", "")) })
	}

	report := skipped("discovery comes first")
	var header http.Header
	report[0], report[1], header = p.page(ctx, root)
	if report[1].Outcome != Passed {
		return report
	}
	early.Wait()
	host := cmp.Or(header.Get("X-Jenkins-JNLP-Host"), root.Hostname())
	target := explain.PortTarget(p.agent, root.URL, host, advertisedPort(header))
	if !whole {
		portDNS, port = p.port(ctx, target)
	}
	if portDNS.Cause.Reason == cause.HostNotFound && !portDNS.Cause.MayPass() {
		portDNS.Cause = cmp.Or(p.findPort(ctx, target), portDNS.Cause)
	}
	if portDNS.Outcome == Passed && portDNS.Detail != report[0].Detail {
		portDNS.Detail = report[0].Detail + ", " + portDNS.Detail
	}
	portDNS.Took += report[0].Took
	report[0] = portDNS
	report[2] = port
	return report
}

// findPort looks for the agent port where its host does not exist. It returns no cause unless it has found it.
func (p prober) findPort(ctx context.Context, missing explain.Target) cause.Cause {
	ctx, cancel := context.WithTimeout(ctx, guessTimeout)
	defer cancel()
	hosts := []string{missing.URL.Hostname()}
	// A bare name resolves only in the pod's own namespace. The URL may show the controller's.
	if _, domain, qualified := strings.Cut(hosts[0], "."); qualified && !strings.Contains(missing.Host, ".") {
		hosts = []string{missing.Host + "." + domain, hosts[0]}
	}
	for _, host := range hosts {
		guess := missing
		guess.Host = host
		if _, port := p.port(ctx, guess); port.Outcome == Passed && missing.Proxy.Direct() {
			return explain.ControllerIsAt(missing, host)
		}
	}
	return cause.Cause{}
}

// firstRequest is the agent's first one to a URL: discovery, or in WebSocket mode the login page.
func (p prober) firstRequest(root spec.URL) request {
	if p.agent.Mode == spec.WebSocket {
		return request{
			target: explain.WebTarget(root, p.routes.Login(root.URL)), route: p.routes.Login,
			page: explain.LoginPage, header: http.Header{},
		}
	}
	r := request{
		target: explain.WebTarget(root, p.routes.Discovery(root.URL)), route: p.routes.Discovery,
		page: explain.DiscoveryPage, header: http.Header{"Node-Name": {p.agent.Name.Value}},
	}
	if p.agent.Credentials != "" {
		r.header.Set("Authorization", basic(p.agent.Credentials))
	}
	if root.Scheme == "http" {
		r.proxyCredentials = p.agent.ProxyCredentials
	}
	return r
}

// page resolves a URL's host and asks for its first page.
func (p prober) page(ctx context.Context, root spec.URL) (dns, page Check, header http.Header) {
	r := p.firstRequest(root)
	r.hop, dns = resolve(ctx, r.target)
	if dns.Outcome != Passed {
		return dns, Check{Name: checkDiscovery, Outcome: Skipped, Detail: "its host is not known"}, nil
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	answer, err := p.get(ctx, r)
	var c cause.Cause
	switch {
	case err != nil && answer.Location == nil && p.speaksTLS(ctx, r, err):
		c = explain.WrongScheme(r.target)
	case err != nil && answer.Location == nil:
		c, outcome := p.failure(ctx, r.target, err)
		return dns, Check{Name: checkDiscovery, Outcome: outcome, Cause: c, Took: time.Since(began)}, nil
	case err != nil: // Java may fare better where the redirect led
		c = explain.Status(r.target, answer.Answer)
		return dns, Check{Name: checkDiscovery, Outcome: Inconclusive, Cause: c, Took: time.Since(began)}, nil
	case answer.Code == http.StatusBadRequest && plainToTLS(r.target.URL, answer.body):
		c = explain.WrongScheme(r.target)
	case answer.Code == http.StatusNotFound && answer.http10 && p.isAgentPort(ctx, r):
		c = explain.AgentPortAsURL(r.target)
	case answer.Code != http.StatusOK:
		c = explain.Status(r.target, answer.Answer)
	case r.page == explain.DiscoveryPage:
		c = p.checkHeaders(r.target, answer)
	}
	return dns, result(checkDiscovery, began, r.target.URL.String()+r.page+" answers 200", c), answer.header
}

// speaksTLS tries a handshake with a port that has dropped a plain request, as many TLS servers do.
func (p prober) speaksTLS(ctx context.Context, r request, dropped error) bool {
	failed, isNetwork := errors.AsType[*net.OpError](dropped)
	if r.target.URL.Scheme != "http" || !r.target.Proxy.Direct() || isNetwork && failed.Op == "dial" {
		return false
	}
	conn, err := r.hop.dial(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	err = tls.Client(conn, &tls.Config{ServerName: r.target.Host}).HandshakeContext(ctx)
	_, hasCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	alert, isNetwork := errors.AsType[*net.OpError](err)
	return err == nil || hasCertificate || isNetwork && alert.Op == "remote error"
}

// isAgentPort asks for the one page that the agent port has.
func (p prober) isAgentPort(ctx context.Context, r request) bool {
	r.page = "/"
	r.route = nil
	answer, _ := p.get(ctx, r) // a failure leaves no body
	return strings.Contains(answer.body, "Jenkins-Agent-Protocols:")
}

// plainToTLS recognises the complaint of nginx, Apache or Go about plain HTTP on a TLS port.
func plainToTLS(root *url.URL, body string) bool {
	complaints := []string{"to HTTPS port", "to an HTTPS server", "SSL-enabled server port"}
	isInBody := func(complaint string) bool { return strings.Contains(body, complaint) }
	return root.Scheme == "http" && slices.ContainsFunc(complaints, isInBody)
}

// checkHeaders follows the agent's checks of discovery, in its order.
func (p prober) checkHeaders(t explain.Target, answer response) cause.Cause {
	minimum := answer.header.Get("X-Remoting-Minimum-Version")
	protocols := answer.header.Get("X-Jenkins-Agent-Protocols")
	identity, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(answer.header.Get("X-Instance-Identity"), "="))
	const override = "-Dorg.jenkinsci.remoting.engine.JnlpAgentEndpointResolver.protocolNamesToTry"
	switch {
	case p.agent.Java.JarVersion().Before(spec.Version(minimum)):
		return explain.TooOld(p.agent, minimum)
	case err != nil || len(identity) == 0:
		return explain.MissingHeader(t, answer.Answer, "X-Instance-Identity")
	case !spec.ValidPort(advertisedPort(answer.header)):
		return explain.MissingHeader(t, answer.Answer, "X-Jenkins-JNLP-Port")
	case protocols != "" && !strings.Contains(protocols, "JNLP") && !p.agent.Java.HasOption(override):
		return explain.ProtocolDisabled(protocols)
	}
	return cause.Cause{}
}

func advertisedPort(header http.Header) string {
	return cmp.Or(header.Get("X-Jenkins-JNLP-Port"), header.Get("X-Hudson-JNLP-Port"))
}
