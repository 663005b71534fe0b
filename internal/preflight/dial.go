package preflight

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	probeTimeout = 5 * time.Second
	// answerLimit bounds the headers of an answer, and what is read of its body.
	answerLimit = 64 << 10
)

type prober struct {
	agent  *spec.Agent
	routes route.Table
}

// hop has the addresses of the first machine on the way to a target: its proxy, or itself.
type hop []string

// resolve is the DNS check. A proxy resolves the target's name itself.
func resolve(ctx context.Context, t explain.Target) (hop, Check) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	host := t.Host
	port := t.Port
	if !t.Proxy.Direct() {
		host = t.Proxy.Host
		port = t.Proxy.Port
	}
	if port == "" {
		noPort := explain.Unreachable(t, "the proxy has no port, and Java assumes none", "")
		return nil, result(checkDNS, began, "", noPort)
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, result(checkDNS, began, "", explain.HostNotFound(t, dnsTrouble(err)))
	}
	// Java prefers IPv4.
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	var h hop
	for _, address := range addresses {
		h = append(h, net.JoinHostPort(address.Unmap().String(), port))
	}
	return h, result(checkDNS, began, fmt.Sprintf("%s is %s", host, addresses[0].Unmap()), cause.Cause{})
}

// dnsTrouble is empty if DNS has said that there is no such name.
func dnsTrouble(err error) string {
	dns, ok := errors.AsType[*net.DNSError](err)
	switch {
	case ok && dns.IsNotFound:
		return ""
	case ok && strings.Contains(dns.Err, "misbehaving"):
		return "DNS reports a failure"
	}
	return "no answer from DNS"
}

// dial connects to the hop. The connection closes when ctx ends.
func (h hop) dial(ctx context.Context) (conn net.Conn, err error) {
	for _, address := range h {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			return conn, nil
		}
	}
	return nil, err
}

// refusal is a proxy's answer to CONNECT.
type refusal struct {
	code   int
	status string
}

func (r refusal) Error() string {
	return "the proxy answered " + r.status
}

// connect opens a connection to a target, through its proxy by CONNECT.
func (h hop) connect(ctx context.Context, t explain.Target, proxyCredentials string) (net.Conn, error) {
	conn, err := h.dial(ctx)
	if err != nil || t.Proxy.Direct() {
		return conn, err
	}
	request := fmt.Sprintf("CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n", t.Address())
	if proxyCredentials != "" {
		request += "Proxy-Authorization: " + basic(proxyCredentials) + "\r\n"
	}
	if _, err := io.WriteString(conn, request+"\r\n"); err != nil {
		return nil, err
	}
	// The target speaks second, so the buffer can swallow nothing of its own.
	reader := bufio.NewReader(io.LimitReader(conn, answerLimit))
	asked := &http.Request{Method: http.MethodConnect}
	answer, err := http.ReadResponse(reader, asked) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		return nil, refusal{answer.StatusCode, answer.Status}
	}
	return conn, nil
}

func basic(credentials string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

// broken words an error of the connection itself, the same way on each attempt.
// It returns "" for other errors.
func broken(ctx context.Context, err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	switch {
	case ctx.Err() != nil || os.IsTimeout(err):
		return "no answer in " + probeTimeout.String()
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		strings.Contains(err.Error(), "server closed idle connection"):
		return "connection closed without an answer"
	}
	return ""
}

// unreachable is for a connection that could not be made.
func (p prober) unreachable(ctx context.Context, t explain.Target, err error) cause.Cause {
	if refused, ok := errors.AsType[refusal](err); ok {
		return explain.ProxyRefused(t, refused.code, refused.status)
	}
	ignored := ""
	if t.Kind == explain.Web {
		ignored = p.routes.Ignored(t.URL)
	}
	return explain.Unreachable(t, cmp.Or(broken(ctx, err), text.Excerpt(err.Error())), ignored)
}

// port resolves an agent port and pings it. Jenkins logs a ping only at FINE,
// whereas a bare connect-and-close leaves a line in its log.
func (p prober) port(ctx context.Context, t explain.Target) (dns, port Check) {
	h, dns := resolve(ctx, t)
	if dns.Outcome != Passed {
		return dns, Check{Name: checkPort, Outcome: Skipped, Detail: "its host is not known"}
	}
	began := time.Now()
	port = result(checkPort, began, t.Address()+" answers Ping", p.ping(ctx, h, t))
	// Without a tunnel the agent first tests the port, through the JVM's own proxy code.
	if port.Outcome == Passed && t.Kind == explain.Advertised && !t.Proxy.Direct() && p.agent.ProxyCredentials != "" {
		port.Outcome = Inconclusive
		port.Detail += ", but by default Java tests this port without the proxy's password"
	}
	return dns, port
}

func (p prober) ping(ctx context.Context, h hop, t explain.Target) cause.Cause {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := h.connect(ctx, t, p.agent.ProxyCredentials)
	if err != nil {
		return p.unreachable(ctx, t, err)
	}
	_, _ = io.WriteString(conn, "\x00\x0dProtocol:Ping") // an error shows in the read
	buffer := make([]byte, 64)
	n, _ := io.ReadAtLeast(conn, buffer, len("Ping\n"))
	answer := string(buffer[:n])
	switch {
	case n == 0:
		return explain.NoAnswer(t, ctx.Err() == nil)
	case answer == "Ping\n", strings.HasPrefix(answer, "Unknown protocol"),
		strings.HasPrefix(answer, "Disabled protocol"):
		return cause.Cause{}
	}
	return explain.WrongProtocol(t, buffer[:n])
}
