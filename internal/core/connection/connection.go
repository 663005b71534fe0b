// Package connection decides whether one JVM is connected to the controller.
//
// It has two sources. The agent's log is quick, but plugins and builds can write to it too.
// The kernel's list of sockets cannot be forged, but it does not say which socket is the agent's.
// So the machine tracks all sockets that the JVM had when it logged Connected, and guesses the likeliest one.
// It never decides on that guess alone.
package connection

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// readInterval is the time between two readings of the sockets.
	readInterval = 10 * time.Second
	// firstRecheck comes after a logged disconnection, because the socket may close just after the line.
	firstRecheck = 100 * time.Millisecond
	// forgetAfter is how long a closed socket waits for the log to agree, and a logged disconnection for a socket.
	forgetAfter = 30 * time.Second
	// outOfMemoryCounts is how long an OutOfMemoryError can explain a closed socket.
	// Jenkins needs up to 9 minutes to notice an agent that no longer answers.
	outOfMemoryCounts = 10 * time.Minute
)

// State is the state of the connection.
type State string

// The states. docs/explanation/architecture.md has a diagram.
const (
	NeverConnected State = "never connected"
	Connected      State = "connected"
	// Disputed means that the log says that the connection is over, and the sockets do not. It counts as connected.
	Disputed State = "disputed"
	Lost     State = "lost"
)

// Change is what a line or a reading has done to the connection.
type Change string

// The changes.
const (
	Unchanged Change = "unchanged"
	WentDown  Change = "went down"
	CameUp    Change = "came up"
	// Replaced means that the connection was lost and has been made again, between two readings.
	Replaced Change = "replaced"
	// Recovered means that a connection that seemed lost works after all.
	Recovered Change = "recovered"
)

// Machine follows the connection of one JVM.
type Machine struct {
	out     *effect.Queue
	state   State
	sockets tracker

	// disconnectedAt is when the connection became Disputed or Lost.
	disconnectedAt time.Time
	disputeEnds    timer.Timer
	// outOfMemoryEnds is set if the JVM has logged an OutOfMemoryError since it connected.
	outOfMemoryEnds timer.Timer
	nextRead        timer.Timer
}

// New returns the machine for a JVM that has just started.
func New(out *effect.Queue) *Machine {
	return &Machine{out: out, state: NeverConnected}
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

// Up reports whether the JVM counts as connected.
func (m *Machine) Up() bool {
	return m.state == Connected || m.state == Disputed
}

// DisconnectedAt returns when a connection that is Lost first seemed so.
func (m *Machine) DisconnectedAt() time.Time {
	return m.disconnectedAt
}

// HasSockets reports whether any socket was found. If not, the log decides alone.
func (m *Machine) HasSockets() bool {
	return len(m.sockets.tracked) > 0
}

func (m *Machine) likeliestIsOpen() bool {
	return m.HasSockets() && m.works(m.sockets.likeliest())
}

// HasSocketToController reports whether the likeliest socket leads to the controller's port.
func (m *Machine) HasSocketToController() bool {
	return m.HasSockets() && m.sockets.leadsToController(m.sockets.likeliest().Socket)
}

// AnyTrackedIsOpen reports whether any socket that the JVM had at Connected is still established.
func (m *Machine) AnyTrackedIsOpen() bool {
	return slices.ContainsFunc(m.sockets.tracked, m.works)
}

// HasLaterSocket reports whether the JVM has opened a socket to the controller's port since it connected.
// That may be a plugin's. It may also be a reconnection that the agent has not logged.
func (m *Machine) HasLaterSocket() bool {
	return m.sockets.hasLater
}

// works reports whether a socket can carry the agent's connection.
//
// A JVM whose reader thread dies in the middle of a transfer leaves its socket full.
// A full socket cannot learn that the controller has closed it, and stays established for hours.
// So one that is not read counts as closed, if the JVM has also logged an OutOfMemoryError.
func (m *Machine) works(s socket) bool {
	return !s.closed && (!s.abandoned || !m.outOfMemoryEnds.IsSet())
}

// OnConnected takes the line Connected, with the sockets as they were just after it.
func (m *Machine) OnConnected(now time.Time, sockets event.Sockets, ports event.Ports) Change {
	wasUp := m.Up()
	change := m.Observe(now, sockets)
	switch {
	case !wasUp:
		change = CameUp
		m.sockets.restart(sockets, ports)
	case change == WentDown:
		change = Replaced
		m.sockets.restart(sockets, ports)
	case !m.HasSockets():
		m.sockets.restart(sockets, ports)
	default:
		// The line may be forged, so no socket is dropped.
		if m.sockets.extend(sockets, m.state == Disputed) {
			change = Replaced
		}
	}
	if change != Unchanged {
		m.outOfMemoryEnds = timer.Never()
	}
	m.state = Connected
	if m.HasSockets() {
		m.readBy(now.Add(readInterval))
	}
	return change
}

// OnDisconnected takes the line Terminated. Observe must follow.
func (m *Machine) OnDisconnected(now time.Time) {
	if m.state == Connected {
		m.state = Disputed
		m.disconnectedAt = now
		m.readBy(now.Add(firstRecheck))
	}
	m.OnAttempt(now)
}

// OnAttempt takes a line that only an agent without a connection would log. It keeps a dispute alive.
func (m *Machine) OnAttempt(now time.Time) {
	m.disputeEnds = timer.At(now.Add(forgetAfter))
}

// OnOutOfMemory takes a logged OutOfMemoryError.
func (m *Machine) OnOutOfMemory(now time.Time) {
	m.outOfMemoryEnds = timer.At(now.Add(outOfMemoryCounts))
}

// RecentOutOfMemory reports whether the connection has not yet outlived an OutOfMemoryError.
func (m *Machine) RecentOutOfMemory() bool {
	return m.outOfMemoryEnds.IsSet()
}

// Observe updates the connection's state from its sockets, which override the log.
// If the reading is not known, the last one holds.
func (m *Machine) Observe(now time.Time, sockets event.Sockets) Change {
	m.sockets.update(now, sockets)
	switch {
	case m.state == Lost && m.likeliestIsOpen():
		m.state = Connected
		return Recovered
	case !m.Up():
		return Unchanged
	case m.isLost(now):
		if m.state == Connected {
			m.disconnectedAt = now
		}
		m.state = Lost
		return WentDown
	}
	m.sockets.forgetClosed(now)
	if m.outOfMemoryEnds.Due(now) {
		m.outOfMemoryEnds = timer.Never()
	}
	if m.state == Disputed && m.disputeEnds.Due(now) {
		m.state = Connected
	}
	return Unchanged
}

func (m *Machine) isLost(now time.Time) bool {
	if !m.HasSockets() {
		return m.state == Disputed
	}
	recentOutOfMemory := m.outOfMemoryEnds.IsSet() && !m.outOfMemoryEnds.Due(now)
	logAgrees := m.state == Disputed || recentOutOfMemory
	return !m.AnyTrackedIsOpen() || !m.likeliestIsOpen() && logAgrees
}

// readBy makes sure that the sockets are read no later than a time.
func (m *Machine) readBy(latest time.Time) {
	m.nextRead = timer.Earliest(m.nextRead, timer.At(latest))
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	if !m.HasSockets() {
		return timer.Never()
	}
	return m.nextRead
}

// Step reads the sockets if that is due.
func (m *Machine) Step(now time.Time) {
	if !m.Deadline().Due(now) {
		return
	}
	pause := readInterval
	if m.state == Disputed {
		pause = min(max(now.Sub(m.disconnectedAt)/2, firstRecheck), readInterval)
	}
	m.nextRead = timer.At(now.Add(pause))

	var read effect.ReadSockets
	if m.Up() {
		read.Only = m.sockets.list()
	}
	m.out.Add(read)
}
