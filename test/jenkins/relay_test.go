//go:build jenkins

package jenkins

import (
	"context"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
)

var portsTaken atomic.Int32

// freePort returns a port below those that the kernel hands out, so that it stays free while nothing listens.
func freePort() string {
	return strconv.Itoa(20000 + int(portsTaken.Add(1)))
}

// relay stands where a Service would, between a case's pods and one port of the controller.
type relay struct {
	port, target string
	listener     net.Listener
	// gate is held while the relay stalls.
	gate    sync.RWMutex
	stalled bool
}

// work makes the relay pass connections on, also those that it has stalled.
func (r *relay) work() error {
	if r.stalled {
		r.stalled = false
		r.gate.Unlock()
	}
	if r.listener != nil {
		return nil
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(address, r.port))
	if err != nil {
		return err
	}
	r.listener = listener
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.pass(client)
		}
	}()
	return nil
}

// refuse closes the port. Connections that exist go on.
func (r *relay) refuse() {
	if r.listener != nil {
		_ = r.listener.Close() // it is open
		r.listener = nil
	}
}

// stall makes the relay accept connections, and pass nothing on.
func (r *relay) stall() {
	r.gate.Lock()
	r.stalled = true
}

func (r *relay) pass(client net.Conn) {
	defer client.Close()
	r.gate.RLock()
	server, err := net.Dial("tcp", net.JoinHostPort(address, r.target))
	r.gate.RUnlock()
	if err != nil {
		return
	}
	defer server.Close()
	ended, end := context.WithCancel(context.Background())
	defer end()
	for to, from := range map[net.Conn]net.Conn{client: server, server: client} {
		go func() {
			_, _ = io.Copy(to, from) // each error is the connection's end
			end()
		}()
	}
	<-ended.Done()
}
