package archive

import (
	"bufio"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1" //nolint:gosec // the WebSocket handshake prescribes it
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
)

// trainer is just enough of a controller to take an agent through a handshake,
// which loads far more of its classes than a refused connection does. It serves
// HTTP and the agent protocol on one loopback port.
type trainer struct {
	listener net.Listener
	tls      *tls.Config
	identity string
}

func newTrainer() (*trainer, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "training"},
		NotBefore: time.Now().Add(-time.Hour),
		NotAfter:  time.Now().Add(time.Hour),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	identity, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	t := &trainer{listener: listener, identity: base64.StdEncoding.EncodeToString(identity), tls: &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: key}},
		ClientAuth:   tls.RequestClientCert, // as Jenkins does
	}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.serve(conn)
		}
	}()
	return t, nil
}

// serve ignores errors, which the agent's own log reports.
func (t *trainer) serve(conn net.Conn) {
	defer conn.Close()
	first := make([]byte, 1)
	if _, err := io.ReadFull(conn, first); err != nil {
		return
	}
	if first[0] == 0 {
		t.serveAgent(conn)
	} else {
		t.serveHTTP(conn)
	}
}

// serveAgent plays its side of JNLP4-connect. Every message has a length of two bytes before it.
func (t *trainer) serveAgent(conn net.Conn) {
	const protocol, ack = "\x16Protocol:JNLP4-connect", "\x00\x03ACK"
	_, _ = io.CopyN(io.Discard, conn, int64(len(protocol)))
	_, _ = io.WriteString(conn, ack)
	_, _ = io.CopyN(io.Discard, conn, int64(len(ack)))
	secure := tls.Server(conn, t.tls)
	for _, message := range []string{`{"JnlpAgentProtocol.cookie":"training"}`, "OK", spec.Capability} {
		size := binary.BigEndian.AppendUint16(nil, uint16(len(message))) //nolint:gosec // all three are short
		_, _ = secure.Write(append(size, message...))
		var length uint16
		_ = binary.Read(secure, binary.BigEndian, &length)
		_, _ = io.CopyN(io.Discard, secure, int64(length))
	}
	_, _ = io.Copy(io.Discard, secure)
}

func (t *trainer) serveHTTP(conn net.Conn) {
	request := textproto.NewReader(bufio.NewReader(conn))
	line, _ := request.ReadLine()
	header, _ := request.ReadMIMEHeader()
	if !strings.Contains(line, "/wsagents/") {
		_, port, _ := net.SplitHostPort(conn.LocalAddr().String())
		_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nX-Jenkins-JNLP-Port: %s\r\n"+
			"X-Instance-Identity: %s\r\nX-Remoting-Minimum-Version: 3.0\r\n"+
			"X-Jenkins-Agent-Protocols: JNLP4-connect, Ping\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
			port, t.identity)
		return
	}
	key := header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
	accept := sha1.Sum([]byte(key)) //nolint:gosec // see the import
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\n"+
		"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n"+
		"X-Remoting-Capability: %s\r\nX-Remoting-Minimum-Version: 3.0\r\nConnection-Cookie: training\r\n\r\n",
		base64.StdEncoding.EncodeToString(accept[:]), spec.Capability)
	_, _ = io.Copy(io.Discard, conn)
}
