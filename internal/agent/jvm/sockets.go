package jvm

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// reuseFor is how long one reading goes with further lines of the log, so that a flood of lines costs little.
const reuseFor = 50 * time.Millisecond

// socketReader lists a JVM's sockets. It puts nothing into the JVM, and sends nothing.
// What the sockets mean is for package connection to say.
type socketReader struct {
	// root is the launcher's child. It may be a wrapper script that has forked the JVM.
	root int

	mu sync.Mutex
	// pid is the JVM's. It is 0 until the agent has logged a connection.
	pid    int
	last   event.Sockets
	lastAt time.Time
	// tablesOnly is set if the kernel has no sock_diag. It would try to load a module at each question.
	tablesOnly bool
}

// findJVM returns the JVM that a wrapper script has forked, or else the launcher's child itself.
func findJVM(child int) int {
	process, found := proc.Find(child)
	// Below a JVM there are only builds, whose own JVMs are not ours.
	if !found || process.IsJava() || process.Parent != os.Getpid() || !proc.MatchesNamespace() {
		return child
	}
	below := proc.Descendants(child)
	if i := slices.IndexFunc(below, proc.Process.IsJava); i >= 0 {
		return below[i].PID
	}
	return child
}

// atConnected reads all sockets, for the line Connected.
func (r *socketReader) atConnected() event.Sockets {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pid == 0 && proc.MatchesNamespace() {
		r.pid = findJVM(r.root)
	}
	return r.readAll()
}

// recent returns a reading that is at most reuseFor old.
func (r *socketReader) recent() event.Sockets {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastAt) < reuseFor {
		return r.last
	}
	return r.readAll()
}

// read asks the kernel about some sockets one by one. It reads all sockets only if one of them has changed.
func (r *socketReader) read(known []event.Socket) event.Sockets {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(known) == 0 || r.tablesOnly {
		return r.readAll()
	}
	reading := event.Sockets{Known: true, At: time.Now()}
	for _, socket := range known {
		found, ok := proc.Lookup(socket.Local, socket.Remote)
		if !ok || found.Inode != socket.Inode || found.State != proc.Established {
			return r.readAll()
		}
		reading.List = append(reading.List, convert(found))
	}
	return reading
}

func (r *socketReader) readAll() event.Sockets {
	if r.pid == 0 {
		return event.Sockets{}
	}
	began := time.Now()
	held, err := proc.SocketInodes(r.pid)
	if err != nil {
		return event.Sockets{}
	}
	all, err := r.list(held)
	if err != nil {
		return event.Sockets{}
	}
	r.last = event.Sockets{Known: true, At: began}
	r.lastAt = time.Now()
	for _, socket := range all {
		if held[socket.Inode] && (socket.State == proc.Established || socket.State == proc.SynSent) {
			r.last.List = append(r.last.List, convert(socket))
		}
	}
	return r.last
}

func (r *socketReader) list(held map[uint32]bool) ([]proc.Socket, error) {
	if !r.tablesOnly {
		sockets, err := proc.Connections(held)
		if err == nil {
			return sockets, nil
		}
		r.tablesOnly = true
	}
	return proc.TCP()
}

func convert(s proc.Socket) event.Socket {
	return event.Socket{
		Inode:       s.Inode,
		Local:       s.Local,
		Remote:      s.Remote,
		Established: s.State == proc.Established,
		Unread:      s.Unread,
		Idle:        s.Idle,
	}
}
