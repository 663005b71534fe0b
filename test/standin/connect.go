package standin

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	agentProtocol = "Protocol:StandIn"
	rejected      = "\nINFO: reconnect rejected, sleeping 10s: \njava.lang.Exception: The server rejected the connection: None of the protocols were accepted"
)

// connect makes one attempt. It returns a channel, or what the real agent would log.
func (a *agent) connect() (io.ReadWriteCloser, string) {
	if a.has("-webSocket") {
		return a.upgrade(a.get("-url"))
	}
	a.log(fmt.Sprintf("Locating server among %v", a.options["-url"]))
	address, failure := a.get("-direct"), ""
	for _, root := range a.options["-url"] {
		if address, failure = a.discover(root); failure == "" {
			break
		}
	}
	if failure != "" {
		return nil, fmt.Sprintf("Could not locate server among %v; waiting 10 seconds before retry\njava.io.IOException: %s", a.options["-url"], failure)
	}
	a.log("Agent discovery successful")
	a.log("Connecting to " + address)
	channel, failure := a.handshake(address)
	return channel, failure + rejected
}

// javaWords puts a Go error as Java would.
func javaWords(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "java.net.UnknownHostException: " + dns.Name
	}
	for sign, words := range map[string]string{
		"refused": "Connection refused", "unreachable": "Network is unreachable", "unknown authority": "PKIX path building failed",
		"valid for": "No subject alternative DNS name matching", "redirects": "Server redirected too many times (20)",
		"HTTP response to HTTPS": "Unsupported or unrecognized SSL message", "imeout": "Read timed out",
	} {
		if strings.Contains(err.Error(), sign) {
			return words
		}
	}
	return "Unexpected end of file from server"
}

// proxy follows http_proxy and no_proxy, in their simplest forms.
func proxy(host string) *url.URL {
	for suffix := range strings.SplitSeq(os.Getenv("no_proxy"), ",") {
		if suffix != "" && strings.HasSuffix(host, suffix) {
			return nil
		}
	}
	if u, err := url.Parse(os.Getenv("http_proxy")); err == nil && u.Host != "" {
		return u
	}
	return nil
}

func (a *agent) request(page string, header http.Header) (*http.Response, error) {
	config := &tls.Config{InsecureSkipVerify: a.has("-noCertificateCheck"), RootCAs: x509.NewCertPool()} //nolint:gosec // as the option asks
	// STANDIN_TRUST stands for the JVM's own trust store, which the launcher cannot see.
	if store, err := os.ReadFile(os.Getenv("STANDIN_TRUST")); err == nil && !a.has("-cert") {
		config.RootCAs.AppendCertsFromPEM(store)
	}
	for _, cert := range a.options["-cert"] {
		if path, inFile := strings.CutPrefix(strings.TrimSpace(cert), "@"); inFile {
			content, _ := os.ReadFile(path) // the agent, too, goes on without it
			cert = string(content)
		}
		first, _, _ := strings.Cut(cert, "-----END")
		config.RootCAs.AppendCertsFromPEM([]byte(first + "-----END CERTIFICATE-----\n"))
	}
	request, err := http.NewRequest(http.MethodGet, page, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	header.Set("User-Agent", "Java")
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: header.Get("Upgrade") == "", ResponseHeaderTimeout: time.Minute}
	if request.URL.Scheme == "http" && !a.has("-webSocket") {
		transport.Proxy = http.ProxyURL(proxy(request.URL.Hostname()))
	}
	if user, password, ok := strings.Cut(a.get("-credentials"), ":"); ok {
		request.SetBasicAuth(user, password)
	}
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != request.URL.Scheme || header.Get("Upgrade") != "" {
			return http.ErrUseLastResponse
		} else if len(via) > 20 {
			return errors.New("too many redirects")
		}
		return nil
	}}
	return client.Do(request)
}

func (a *agent) discover(root string) (address, failure string) {
	page := root + "tcpSlaveAgentListener/"
	answer, err := a.request(page, http.Header{"Node-Name": {a.get("-name")}})
	if err != nil {
		return "", fmt.Sprintf("Failed to connect to %s: %s", page, javaWords(err))
	}
	defer answer.Body.Close()
	switch minimum := answer.Header.Get("X-Remoting-Minimum-Version"); {
	case answer.StatusCode != http.StatusOK:
		return "", page + " is invalid: " + answer.Status
	case minimum > a.version:
		return "", "Agent version " + minimum + " or newer is required."
	case answer.Header.Get("X-Instance-Identity") == "":
		return "", page + " appears to be publishing an invalid X-Instance-Identity."
	case answer.Header.Get("X-Jenkins-JNLP-Port") == "":
		return "", root + " is not Jenkins"
	}
	host, port, _ := net.SplitHostPort(a.get("-tunnel"))
	return net.JoinHostPort(cmp.Or(host, answer.Header.Get("X-Jenkins-JNLP-Host"), answer.Request.URL.Hostname()),
		cmp.Or(port, answer.Header.Get("X-Jenkins-JNLP-Port"))), ""
}

func (a *agent) handshake(address string) (io.ReadWriteCloser, string) {
	host, _, _ := net.SplitHostPort(address)
	via, first := proxy(host), address
	if via != nil {
		first = via.Host
	}
	conn, err := net.Dial("tcp", first)
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		return nil, "Protocol JNLP4-connect encountered a runtime error\njava.nio.channels.UnresolvedAddressException"
	} else if err != nil {
		return nil, fmt.Sprintf("Protocol JNLP4-connect failed to establish channel\njava.io.IOException: Failed to connect to %s\nCaused by: %s", address, javaWords(err))
	}
	a.log("Trying protocol: JNLP4-connect")
	in := bufio.NewReader(conn)
	if failure := a.introduce(conn, in, address, via != nil); failure != "" {
		_ = conn.Close()
		return nil, failure
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{in, conn}, ""
}

func (a *agent) introduce(conn net.Conn, in *bufio.Reader, address string, proxied bool) (failure string) {
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
	defer func() { _ = conn.SetDeadline(time.Time{}) }()
	if proxied {
		_, _ = fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
		answer, err := http.ReadResponse(in, &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the tunnel
		if err != nil {
			return javaWords(err)
		} else if answer.StatusCode != http.StatusOK {
			return "java.io.IOException: Got a bad response from proxy: HTTP/1.1 " + answer.Status
		}
	}
	_, _ = fmt.Fprintf(conn, "\x00%c%s%q %q\n", len(agentProtocol), agentProtocol, a.get("-name"), a.get("-secret"))
	answer, err := in.ReadString('\n')
	switch refusal, refused := strings.CutPrefix(strings.TrimSpace(answer), "NO "); {
	case answer == "OK\n":
		return ""
	case answer == "STALL\n":
		a.log("Remote identity confirmed")
		time.Sleep(time.Hour)
	case refused:
		return "Local headers refused by remote: " + refusal
	case os.IsTimeout(err):
		return "Timeout waiting for ACK"
	case answer == "":
		return "Connection closed before acknowledgement sent"
	}
	return fmt.Sprintf("Incorrect acknowledgement sequence, expected 0x000341434b got 0x%x", answer[:min(5, len(answer))])
}

func (a *agent) upgrade(root string) (io.ReadWriteCloser, string) {
	login, err := a.request(root+"login", http.Header{})
	if err != nil {
		return nil, root + "login is not ready\n" + javaWords(err)
	}
	if _ = login.Body.Close(); login.StatusCode != http.StatusOK {
		return nil, fmt.Sprintf("%slogin is not ready: %d", root, login.StatusCode)
	}
	header := http.Header{
		"Upgrade": {"websocket"}, "Connection": {"Upgrade"},
		"Node-Name": {a.get("-name")}, "Secret-Key": {a.get("-secret")}, "X-Remoting-Capability": {"stand-in"},
	}
	for _, pair := range a.options["-webSocketHeader"] {
		name, value, _ := strings.Cut(pair, "=")
		header.Set(name, value)
	}
	if answer, err := a.request(root+"wsagents/", header); err == nil {
		if channel, upgraded := answer.Body.(io.ReadWriteCloser); upgraded && answer.StatusCode == http.StatusSwitchingProtocols {
			return channel, ""
		}
		_ = answer.Body.Close()
	}
	return nil, "Failed to connect: Handshake error."
}
