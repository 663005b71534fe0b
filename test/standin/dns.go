package standin

import (
	"net"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// DNS answers on port 53. It knows no name until it is told one.
type DNS struct {
	mu    sync.Mutex
	names map[string]string
}

// NewDNS starts the server on 127.0.0.1. It lives as long as the process.
func NewDNS() (*DNS, error) {
	return NewDNSAt("127.0.0.1")
}

// NewDNSAt is NewDNS on another address.
func NewDNSAt(address string) (*DNS, error) {
	conn, err := net.ListenPacket("udp", net.JoinHostPort(address, "53"))
	if err != nil {
		return nil, err
	}
	d := &DNS{names: map[string]string{}}
	go func() {
		buffer := make([]byte, 1500)
		for n, from, err := conn.ReadFrom(buffer); err == nil; n, from, err = conn.ReadFrom(buffer) {
			if answer := d.answer(buffer[:n]); answer != nil {
				_, _ = conn.WriteTo(answer, from)
			}
		}
	}()
	return d, nil
}

// Set gives a name, or "*", an IPv4 address, "hang" or "servfail". "" forgets it.
func (d *DNS) Set(name, value string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.names[name] = value
	return nil
}

func (d *DNS) answer(query []byte) []byte {
	var m dnsmessage.Message
	if m.Unpack(query) != nil || len(m.Questions) != 1 {
		return nil
	}
	q := m.Questions[0]
	d.mu.Lock()
	value := d.names[strings.TrimSuffix(q.Name.String(), ".")] + d.names["*"]
	d.mu.Unlock()
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	switch ip := net.ParseIP(value).To4(); {
	case value == "hang":
		return nil
	case value == "servfail":
		m.RCode = dnsmessage.RCodeServerFailure
	case ip == nil:
		m.RCode = dnsmessage.RCodeNameError
	case q.Type == dnsmessage.TypeA:
		m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte(ip)}}}
	}
	return must(m.Pack())
}
