package preflight

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// maxRedirects is Java's limit.
const maxRedirects = 20

// request is a GET of one page, as the agent would send it.
type request struct {
	target explain.Target
	hop    hop
	page   string
	header http.Header
	// route chooses the proxy after a redirect. Without it, none is followed.
	route func(*url.URL) route.Proxy
	// tunnel sends even plain HTTP through CONNECT, as the WebSocket client does.
	tunnel           bool
	proxyCredentials string
}

type response struct {
	explain.Answer
	header http.Header
	body   string
	// http10 is set for an answer in HTTP/1.0, as the agent port gives it.
	http10 bool
}

// fetch resolves a request's host, and gets its page within a time. It returns a cause if no answer comes.
// Java has no say here, so a certificate that Go does not trust is a failure.
func (p prober) fetch(ctx context.Context, r request, timeout time.Duration) (response, cause.Cause) {
	var dns Check
	r.hop, dns = resolve(ctx, r.target)
	if dns.Outcome != Passed {
		return response{}, dns.Cause
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := p.get(ctx, r)
	if err != nil {
		c, _ := p.failure(ctx, r.target, err)
		return response{}, c
	}
	return answer, cause.Cause{}
}

// get follows redirects as Java does: never between http and https.
func (p prober) get(ctx context.Context, r request) (response, error) {
	page := spec.URL{URL: r.target.URL}.Page(r.page)
	answer := response{Answer: explain.Answer{Page: r.page}}
	for redirects := 0; ; redirects++ {
		if err := p.exchange(ctx, r, page, &answer); err != nil {
			return answer, err
		}
		location := answer.header.Get("Location")
		next, err := page.Parse(location)
		if answer.Code/100 != 3 || location == "" || err != nil {
			return answer, nil //nolint:nilerr // a redirect to nowhere is the answer
		}
		answer.Location = next
		jarIsElsewhere := r.page == explain.JarPage && next.Host != page.Host
		if r.route == nil || next.Scheme != page.Scheme || redirects == maxRedirects || jarIsElsewhere {
			return answer, nil
		}
		if next.Host != page.Host {
			r.header.Del("Authorization")
			r.target = explain.WebTarget(spec.URL{URL: next, Source: "a redirect"}, r.route(next))
			var dns Check
			r.hop, dns = resolve(ctx, r.target)
			if dns.Outcome != Passed {
				return answer, nil
			}
		}
		page = next
	}
}

func (p prober) exchange(ctx context.Context, r request, page *url.URL, answer *response) error {
	get := &http.Request{Method: http.MethodGet, URL: page, Header: r.header.Clone(), Host: r.header.Get("Host")}
	get = get.WithContext(ctx)
	get.Header.Set("User-Agent", "jnlp-launcher")
	transport := &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return r.hop.connect(ctx, r.target, r.proxyCredentials)
		},
		TLSClientConfig:        p.tlsConfig(),
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: answerLimit,
	}
	if page.Scheme == "http" && !r.tunnel && !r.target.Proxy.Direct() {
		transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: r.target.Proxy.String()})
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return r.hop.dial(ctx) }
		if r.proxyCredentials != "" {
			get.Header.Set("Proxy-Authorization", basic(r.proxyCredentials))
		}
	}
	got, err := transport.RoundTrip(get)
	if err != nil {
		return err
	}
	defer got.Body.Close()
	answer.Code = got.StatusCode
	answer.header = got.Header
	answer.body = ""
	answer.http10 = !got.ProtoAtLeast(1, 1)
	if r.page == explain.JarPage && got.StatusCode == http.StatusOK {
		body, err := io.ReadAll(io.LimitReader(got.Body, jarLimit+1))
		answer.body = string(body)
		return err
	}
	if got.StatusCode == http.StatusBadRequest || r.page == explain.WebSocketPage || r.page == "/" {
		body, _ := io.ReadAll(io.LimitReader(got.Body, answerLimit)) // what arrived is evidence enough
		answer.body = string(body)
	}
	return nil
}

func (p prober) tlsConfig() *tls.Config {
	config := &tls.Config{InsecureSkipVerify: p.agent.NoCertificateCheck} //nolint:gosec // as Java is told
	if len(p.agent.Certificates) == 0 {
		return config
	}
	config.RootCAs = x509.NewCertPool()
	if system, err := x509.SystemCertPool(); err == nil && !p.agent.OnlyCertificates {
		config.RootCAs = system
	}
	for _, der := range p.agent.Certificates {
		if cert, err := x509.ParseCertificate(der); err == nil { // Java may still take one that Go does not
			config.RootCAs.AddCert(cert)
		}
	}
	return config
}

// failure words the error of a request, and says whether Java must meet it too.
func (p prober) failure(ctx context.Context, t explain.Target, err error) (cause.Cause, Outcome) {
	trouble := text.Excerpt(strings.TrimPrefix(err.Error(), "net/http: HTTP/1.x transport connection broken: "))
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return p.untrusted(t, unverified), Inconclusive
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok && string(record.RecordHeader[:]) == "HTTP/" {
		return explain.WrongScheme(t), Failed
	}
	refused, byProxy := errors.AsType[refusal](err)
	switch {
	case byProxy && refused.code == http.StatusProxyAuthRequired:
		// Whether Java sends its credentials with CONNECT depends on its release.
		return p.unreachable(ctx, t, err), Inconclusive
	case byProxy || broken(ctx, err) != "":
		return p.unreachable(ctx, t, err), Failed
	case strings.Contains(trouble, "tls: "): // Java has other ciphers, and may have a client certificate
		return explain.Untrusted(t, trouble), Inconclusive
	case strings.Contains(trouble, `"\x15\x03`): // a TLS alert
		return explain.WrongScheme(t), Failed
	}
	return explain.NotHTTP(t, trouble), Failed
}

func (p prober) untrusted(t explain.Target, err *tls.CertificateVerificationError) cause.Cause {
	cert := err.UnverifiedCertificates[0]
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		names := cert.DNSNames
		if len(names) == 0 {
			names = []string{cmp.Or(cert.Subject.CommonName, "no name")}
		}
		return explain.WrongHostName(t, fmt.Sprintf("it is not for %q", t.Host), names)
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return explain.Expired(t, fmt.Sprintf("it has expired or is not valid yet: it runs from %s to %s",
			invalid.Cert.NotBefore.Format("2006-01-02"), invalid.Cert.NotAfter.Format("2006-01-02")))
	}
	trouble := fmt.Sprintf("it is signed by %q", text.Excerpt(cert.Issuer.String()))
	if p.agent.MissingCAFile != "" {
		trouble += ", and " + p.agent.MissingCAFile
	}
	return explain.Untrusted(t, trouble)
}
