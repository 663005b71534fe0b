package connection

import (
	"cmp"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

const (
	// A living agent leaves nothing unread for long.
	// A socket counts as abandoned if at least backlog bytes have waited in it for abandonedAfter.
	backlog        = 1 << 10
	abandonedAfter = 30 * time.Second

	// Sockets that have received data within this time of each other are equally likely to be the agent's.
	sameIdleTime = time.Second
)

// socket is a tracked socket.
type socket struct {
	event.Socket
	closed    bool
	abandoned bool
	// changedAt is when the socket was found closed, or when its number of unread bytes last changed.
	changedAt time.Time
}

// tracker has the sockets that the JVM had when it logged Connected.
type tracker struct {
	// tracked has the likeliest socket first.
	tracked  []socket
	ports    event.Ports
	hasLater bool
	// readAt is the time of the latest reading.
	readAt time.Time
}

func (t *tracker) likeliest() socket {
	return t.tracked[0]
}

func (t *tracker) list() []event.Socket {
	var all []event.Socket
	for _, s := range t.tracked {
		all = append(all, s.Socket)
	}
	return all
}

func (t *tracker) leadsToController(s event.Socket) bool {
	return slices.Contains(t.ports.Connection, s.Remote.Port())
}

func (t *tracker) has(s event.Socket) bool {
	return slices.ContainsFunc(t.tracked, func(tracked socket) bool { return tracked.Inode == s.Inode })
}

// untracked returns the established sockets of a reading that are not tracked yet.
func (t *tracker) untracked(reading event.Sockets) []socket {
	var found []socket
	for _, s := range reading.List {
		if s.Established && !t.has(s) {
			found = append(found, socket{Socket: s})
		}
	}
	return found
}

// restart tracks the sockets of a new connection.
// A connection is always a new socket. So one that has outlived the last connection is somebody else's.
func (t *tracker) restart(reading event.Sockets, ports event.Ports) {
	t.ports = ports
	t.hasLater = false
	added := t.untracked(reading)
	if len(added) == 0 {
		t.tracked = nil
		return
	}
	t.moveLikeliestFirst(added)
	t.tracked = slices.Concat(added, t.stillOpen())
}

// extend adds the sockets of a connection that was logged while the last one still seemed to work.
// It reports whether one of them has become the likeliest.
func (t *tracker) extend(reading event.Sockets, disputed bool) bool {
	added := t.untracked(reading)
	if len(added) == 0 || !disputed {
		t.tracked = append(t.tracked, added...)
		return false
	}
	old := t.likeliest()
	open := t.stillOpen()
	if len(open) < len(t.tracked) {
		// One socket has gone and another has come, as the log has said. So the last guess was wrong.
		t.moveLikeliestFirst(added)
		t.tracked = slices.Concat(added, open)
		return true
	}
	candidates := append(slices.Clone(added), old)
	t.moveLikeliestFirst(candidates)
	t.tracked = append(candidates, t.tracked[1:]...)
	return t.likeliest().Inode != old.Inode
}

func (t *tracker) stillOpen() []socket {
	return slices.DeleteFunc(slices.Clone(t.tracked), func(s socket) bool { return s.closed })
}

// moveLikeliestFirst guesses the agent's socket. It is the one that has last received data.
// If several have received data at about the same time, it is one that leads to the controller's port.
func (t *tracker) moveLikeliestFirst(sockets []socket) {
	slices.SortFunc(sockets, func(a, b socket) int {
		// The kernel counts inodes up, and the agent's socket is opened after the one for discovery.
		return cmp.Or(cmp.Compare(a.Idle, b.Idle), cmp.Compare(b.Inode, a.Inode))
	})
	for i, s := range sockets {
		if s.Idle-sockets[0].Idle <= sameIdleTime && t.leadsToController(s.Socket) {
			sockets[0], sockets[i] = sockets[i], sockets[0]
			return
		}
	}
}

// update takes a reading, unless it is not known or is older than the last one.
func (t *tracker) update(now time.Time, reading event.Sockets) {
	if !reading.Known || reading.At.Before(t.readAt) {
		return
	}
	t.readAt = reading.At
	for i := range t.tracked {
		t.tracked[i].update(now, reading)
	}
	t.hasLater = slices.ContainsFunc(reading.List, t.isLater)
}

// isLater reports whether a socket may belong to a reconnection.
// A network plugin may rewrite ports, so the port of the last connection counts too.
func (t *tracker) isLater(s event.Socket) bool {
	if len(t.tracked) == 0 || t.has(s) {
		return false
	}
	port := s.Remote.Port()
	return slices.Contains(t.ports.Attempt, port) || port == t.likeliest().Remote.Port()
}

func (s *socket) update(now time.Time, reading event.Sockets) {
	i := slices.IndexFunc(reading.List, func(read event.Socket) bool { return read.Inode == s.Inode })
	if i < 0 {
		if !s.closed {
			s.changedAt = now
		}
		s.closed = true
		return
	}
	read := reading.List[i]
	if read.Unread != s.Unread || s.changedAt.IsZero() {
		s.changedAt = now
	}
	s.Socket = read
	s.closed = false
	s.abandoned = read.Unread >= backlog && now.Sub(s.changedAt) >= abandonedAfter
}

// forgetClosed drops the sockets that have closed without a word in the log. They were not the agent's.
func (t *tracker) forgetClosed(now time.Time) {
	if len(t.tracked) == 0 {
		return
	}
	expired := func(s socket) bool { return s.closed && now.Sub(s.changedAt) >= forgetAfter }
	guessWasWrong := expired(t.likeliest())
	t.tracked = slices.DeleteFunc(t.tracked, expired)
	if guessWasWrong {
		t.tracked = t.stillOpen()
		t.moveLikeliestFirst(t.tracked)
	}
}
