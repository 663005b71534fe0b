package jvm

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const (
	// A look is believed for this long, so that a flood of lines costs little.
	cacheTime = 50 * time.Millisecond
	// resolveTimeout bounds the lookup that tells the controller from a JVM's other peers.
	resolveTimeout = 2 * time.Second
	// A living agent leaves nothing unread for long. With as little as 8 KiB, the controller's FIN may never arrive.
	backlog = 1 << 10
)

// Connection is the JVM's connection to the controller, as the kernel sees it.
// It puts nothing into the JVM, and sends nothing.
type Connection struct {
	agent *spec.Agent
	root  int

	// holder is the JVM: the launcher's child, or what a wrapper script has forked.
	holder int
	// noted has the sockets to the controller at Connected, and known all that the JVM had then.
	noted []proc.Socket
	known map[string]bool
	// ports are those that an attempt to connect may use.
	ports []string
	// seen is the state at seenAt.
	seen   supervise.Socket
	seenAt time.Time
	unread int64 // at the last look
	// tablesOnly is set if the kernel cannot answer about one socket. It would try to load a module at each question.
	tablesOnly bool
}

// Note finds the sockets of a connection that the agent has just logged, with
// the agent port that it named. It reports whether there are any.
func (c *Connection) Note(ctx context.Context, host, port string) bool {
	if state := c.State(); state == supervise.SocketOpen || state == supervise.SocketUnread { // the line may be forged, so nothing is forgotten
		c.noted = slices.DeleteFunc(c.sockets(c.holder), func(s proc.Socket) bool { return s.State != proc.Established || !c.isPeer(s) })
		return len(c.noted) > 0
	}
	c.noted, c.seenAt = nil, time.Time{}
	if !proc.ProcMatchesNamespace() {
		return false
	}
	hops, ports := route.New(c.agent).Hops(c.agent, host, port)
	c.ports = ports
	if c.noteIn(ctx, c.root, hops) {
		return true
	}
	// Below a JVM there are only builds, whose own agents are not ours.
	if root, _ := proc.Find(c.root); root.Name != "java" {
		return slices.ContainsFunc(proc.Descendants(c.root), func(p proc.Process) bool { return c.noteIn(ctx, p.PID, hops) })
	}
	return false
}

// noteIn notes a process's sockets to the first hop on the way to the controller.
// If it has just one peer, the port tells. Otherwise the address must match too,
// since a Java agent may talk to another host's port 443.
func (c *Connection) noteIn(ctx context.Context, pid int, hops []route.Hop) bool {
	established := slices.DeleteFunc(c.sockets(pid), func(s proc.Socket) bool { return s.State != proc.Established })
	onePeer := !slices.ContainsFunc(established, func(s proc.Socket) bool { return s.Remote != established[0].Remote })
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	for _, hop := range hops {
		addresses := sync.OnceValue(func() []netip.Addr {
			found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", hop.Host) // without them, the log decides alone
			return found
		})
		for _, s := range established {
			if portOf(s) == hop.Port && (onePeer || slices.ContainsFunc(addresses(), func(a netip.Addr) bool { return a.Unmap() == s.Remote.Addr() })) {
				c.noted = append(c.noted, s)
			}
		}
	}
	c.holder, c.known = pid, proc.SocketInodes(pid)
	return len(c.noted) > 0
}

func portOf(s proc.Socket) string {
	return strconv.Itoa(int(s.Remote.Port()))
}

func (c *Connection) sockets(pid int) (held []proc.Socket) {
	if inodes := proc.SocketInodes(pid); len(inodes) > 0 {
		proc.TCP(pid, func(s proc.Socket) bool {
			if inodes[s.Inode] {
				held = append(held, s)
			}
			return true
		})
	}
	return held
}

func (c *Connection) isPeer(s proc.Socket) bool {
	return slices.ContainsFunc(c.noted, func(noted proc.Socket) bool { return noted.Remote == s.Remote })
}

// State says what has become of the noted sockets.
func (c *Connection) State() supervise.Socket {
	if len(c.noted) == 0 {
		return supervise.SocketUnseen
	}
	if time.Since(c.seenAt) < cacheTime {
		return c.seen
	}
	// The tables change while they are read, so a row can be missed once.
	if c.seen = c.look(); c.seen != supervise.SocketOpen {
		c.seen = c.look()
	}
	c.seenAt = time.Now()
	return c.seen
}

// look reads the kernel's tables only if it must, since that takes longer the more memory the node has.
func (c *Connection) look() supervise.Socket {
	if c.tablesOnly {
		return c.readTables()
	}
	answered := false
	for _, s := range c.noted {
		unread, ok := s.StillEstablished()
		if ok && unread < backlog {
			c.unread = unread
			return supervise.SocketOpen
		}
		answered = answered || ok
	}
	state := c.readTables()
	c.tablesOnly = state == supervise.SocketOpen && !answered
	return state
}

func (c *Connection) readTables() supervise.Socket {
	state, held := supervise.SocketClosed, sync.OnceValue(func() map[string]bool { return proc.SocketInodes(c.holder) })
	readable := proc.TCP(c.holder, func(s proc.Socket) bool {
		switch established := s.State == proc.Established; {
		case established && slices.ContainsFunc(c.noted, func(noted proc.Socket) bool { return noted.Inode == s.Inode }):
			if state = supervise.SocketOpen; s.Unread >= backlog && s.Unread == c.unread {
				state = supervise.SocketUnread
			}
			c.unread = s.Unread
		case established && c.isPeer(s) && held()[s.Inode]:
			state = supervise.SocketReplaced
		case state == supervise.SocketClosed && (established || s.State == proc.SynSent) && !c.known[s.Inode] && slices.Contains(c.ports, portOf(s)) && held()[s.Inode]:
			state = supervise.SocketDialing
		}
		return state != supervise.SocketOpen
	})
	if !readable {
		return supervise.SocketUnseen
	}
	return state
}
