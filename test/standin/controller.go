package standin

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Identity is an RSA public key whose private half does not exist.
const Identity = "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAtCTTZrXEI//pASiXeJnjLhYt5m2EcADGwVfK4Qa8TaA0XRe2NTMcWwNpd9GSVnCx+oQIzxSpQSfpLb/sqJ80NT" +
	"7ZDwlUGPs2DEBF6u/yvoXcyGJ2ikP2DR2mwqByY5CU+fDON6aKjBKyxu5u16cH2AjAqoys2ZPUNzq/N0DxmnjKlKnOfPzN1OLUkqBIQV0gdVnec93jpmlKsNU+uCMoGh4s" +
	"4tLjUYjcvcrIWBFUohNdoPgC5RKApFwnxjuAge8J9l4nTfcJ8cH9lOwVHGO1IOoQM4XHS8gQxeNi7FUXJW/OFtb+d7ZeoLVmIBQQ+V3EL8CFQ/E3VvdyMYfYT6xSoQIDAQAB"

// Controller imitates Jenkins. Its HTTP answers and its Ping are like the real
// ones; the channel to an agent is a few lines of text that only Agent speaks.
type Controller struct {
	*knobs
	host string
	tls  *tls.Config

	connMu   sync.Mutex
	open     map[io.Closer]bool
	channels map[string]*channel
}

type channel struct {
	conn    net.Conn
	answers chan string
}

// NewController returns a controller that is down until Do("up").
func NewController(host string, cert Certificate) *Controller {
	return &Controller{host: host, tls: cert.server(), open: map[io.Closer]bool{}, channels: map[string]*channel{}, knobs: newKnobs(map[string]string{
		"http": "8080", "https": "8443", "tcp": "50000", // -1 is off
		"name": Name, "secret": Secret, "busy": "0", "min": "3176.v207ec082a_8c0", "protocols": "JNLP4-connect, Ping",
		// An HTTP status or "hang", for all pages or for one. A redirect goes to location.
		"status": "200", "discovery": "", "login": "", "ws": "", "jar": "", "location": "/sso/login",
		"prefix": "", "credentials": "",
		"strip":   "",                               // a header that a proxy drops, in either direction
		"raw":     "",                               // what the web ports send in place of HTTP, as a Go string; "flood" never ends
		"tcpmode": "ok",                             // or silent, close, stall (in the handshake), or the Go string to send
		"advhost": "", "advport": "", "hangup": "0", // 1 closes each channel at once
		"tlsmode": "", // with "drop", the HTTPS port closes a plain request, and does not answer 400
		"cmd":     "", "jarfile": "",
	})}
}

// Do runs an action, and returns its output.
func (c *Controller) Do(action string) (string, error) {
	switch action {
	case "up":
		return "", errors.Join(
			c.listen("http", c.serveWeb),
			c.listen("https", func(l net.Listener) { c.serveWeb(c.withTLS(l)) }),
			c.listen("tcp", c.servePort))
	case "down", "drop":
		c.close(action == "down")
	case "remove":
		_ = c.Set("name", "-")
		c.close(false)
	case "terminate":
		c.call("noreconnect")
		c.close(false)
	case "noreconnect", "classerror", "oom", "ooms":
		c.call(action)
	case "dial": // a plugin opens a socket, and keeps it
		c.call("dial " + c.get("cmd"))
	case "sh":
		return c.call("sh " + strconv.Quote(c.get("cmd"))), nil
	case "await": // for an agent whose log says nothing
		for deadline := time.Now().Add(time.Minute); len(c.Connected()) == 0; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				return "", errors.New("no agent has connected")
			}
		}
	case "identity":
		return Identity, nil
	case "requests":
		return c.Requests(), nil
	default:
		return "", fmt.Errorf("no such action: %s", action)
	}
	return "", nil
}

func (c *Controller) withTLS(l net.Listener) net.Listener {
	if c.get("tlsmode") == "drop" {
		return silentTLS{tls.NewListener(l, c.tls)}
	}
	return tls.NewListener(l, c.tls)
}

// silentTLS hides from package http that its connections are TLS, so that a failed handshake gets no answer.
type silentTLS struct{ net.Listener }

func (l silentTLS) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

// Connected lists the agents that have a channel.
func (c *Controller) Connected() []string {
	c.connMu.Lock()
	defer c.connMu.Unlock()
	return slices.Sorted(maps.Keys(c.channels))
}

func (c *Controller) listen(key string, serve func(net.Listener)) error {
	if c.get(key) == "-1" {
		return nil
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(c.host, c.get(key)))
	if err == nil {
		c.track(listener, true)
		go serve(listener)
	}
	return err
}

func (c *Controller) track(closer io.Closer, open bool) {
	c.connMu.Lock()
	defer c.connMu.Unlock()
	if c.open[closer] = true; !open {
		delete(c.open, closer)
	}
}

func (c *Controller) close(listeners bool) {
	c.connMu.Lock()
	defer c.connMu.Unlock()
	for _, pass := range []bool{true, false} { // listeners first, or an agent would be back in between
		for closer := range c.open {
			if _, isListener := closer.(net.Listener); isListener == pass && (listeners || !isListener) {
				_ = closer.Close()
				delete(c.open, closer)
			}
		}
	}
	clear(c.channels)
}

// call sends a command to every agent, and returns what they answer.
func (c *Controller) call(command string) (output string) {
	c.connMu.Lock()
	channels := slices.Collect(maps.Values(c.channels))
	c.connMu.Unlock()
	for _, ch := range channels {
		_, _ = fmt.Fprintln(ch.conn, command)
		output += <-ch.answers
	}
	return output
}

func (c *Controller) serveWeb(listener net.Listener) {
	server := &http.Server{Handler: http.HandlerFunc(c.page), ErrorLog: log.New(io.Discard, "", 0), ConnState: func(conn net.Conn, state http.ConnState) { //nolint:gosec // tests need it to hang
		c.track(conn, state != http.StateClosed)
	}}
	_ = server.Serve(listener) // until it is closed
}

func (c *Controller) servePort(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		c.track(conn, true)
		go func() {
			defer c.track(conn, false)
			defer conn.Close()
			c.greet(conn)
		}()
	}
}

func (c *Controller) greet(conn net.Conn) {
	in := bufio.NewReader(conn)
	length := make([]byte, 2)
	if _, err := io.ReadFull(in, length); err != nil {
		c.record("TCP closed")
		return
	}
	if string(length) == "GE" {
		answerHTTP(conn, in)
		return
	}
	protocol := make([]byte, length[1])
	_, _ = io.ReadFull(in, protocol)
	c.record("TCP " + string(protocol))
	switch mode := c.get("tcpmode"); {
	case mode == "silent":
		_, _ = io.Copy(io.Discard, in)
	case mode == "close":
	case mode == "stall" && string(protocol) == agentProtocol:
		_, _ = io.WriteString(conn, "STALL\n")
		_, _ = io.Copy(io.Discard, in)
	case mode != "ok" && mode != "stall":
		_, _ = io.WriteString(conn, unescape(mode))
	case string(protocol) == "Protocol:Ping":
		_, _ = io.WriteString(conn, "Ping\n")
	case string(protocol) == agentProtocol:
		var name, secret string
		_, _ = fmt.Fscanf(in, "%q %q\n", &name, &secret)
		if refusal := c.refusal(name, secret); refusal != "" {
			_, _ = io.WriteString(conn, "NO "+refusal+"\n")
		} else {
			c.serveChannel(name, conn, in, "OK\n")
		}
	}
}

func (c *Controller) refusal(name, secret string) string {
	switch known := c.get("name"); {
	case known != "*" && known != name:
		return "Unknown client name: " + name
	case secret != c.get("secret"):
		return "Authorization failure"
	case c.get("busy") == "1":
		return name + " is already connected to this controller. Rejecting this connection"
	}
	return ""
}

func (c *Controller) serveChannel(name string, conn net.Conn, in *bufio.Reader, welcome string) {
	ch := &channel{conn: conn, answers: make(chan string)}
	defer close(ch.answers)
	c.connMu.Lock()
	c.channels[name] = ch
	_, _ = io.WriteString(conn, welcome)
	c.connMu.Unlock()
	if c.get("hangup") == "1" {
		_ = conn.Close()
	}
	for line, err := in.ReadString('\n'); err == nil; line, err = in.ReadString('\n') {
		answer, _ := strconv.Unquote(strings.TrimSpace(line))
		ch.answers <- answer
	}
	c.connMu.Lock()
	defer c.connMu.Unlock()
	if c.channels[name] == ch {
		delete(c.channels, name)
	}
}

func unescape(s string) string {
	plain, _ := strconv.Unquote(`"` + s + `"`)
	return plain
}

// answerHTTP is the agent port's answer to a GET. It has one page.
func answerHTTP(conn net.Conn, in *bufio.Reader) {
	request := textproto.NewReader(in)
	line, _ := request.ReadLine()
	_, _ = request.ReadMIMEHeader()
	answer := "HTTP/1.0 404 Not Found\r\n\r\nNot Found\r\n"
	if strings.HasPrefix(line, "T / ") {
		answer = "HTTP/1.0 200 OK\r\n\r\nJenkins-Agent-Protocols: JNLP4-connect, Ping\r\n"
	}
	_, _ = io.WriteString(conn, answer)
}
