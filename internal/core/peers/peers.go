// Package peers keeps a launcher's view of the other launchers in its pod, and publishes its own record.
//
// The files are on a volume that may hang. A reading that is late or fails gives no answer, never an empty one.
// The last known view then holds.
package peers

import (
	"reflect"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// IdleInterval is the longest time between two readings. Each of them also writes a wiped file again.
const IdleInterval = 5 * time.Second

// State says whether the volume is in use.
type State string

// The states. docs/explanation/architecture.md has a diagram.
const (
	Idle    State = "idle"
	Syncing State = "syncing"
	// Stalled means that the volume has not answered in time. Nothing waits for it, and it gets no further request.
	Stalled State = "stalled"
)

// Ticket stands for a reading that has been asked for. Readings are numbered from 1.
type Ticket int

// Machine is one launcher's side of the state directory.
type Machine struct {
	out   *effect.Queue
	state State
	// changedAt is when the latest reading began or, in the state Idle, ended.
	changedAt time.Time

	// These are the latest reading that was asked for, that has begun, that has ended, and that has succeeded.
	wanted, begun, ended, succeeded Ticket

	publish bool
	own     record.Record

	id    string
	saved bool
	view  []record.Peer
	// locksUnproven is set for a sidecar until it has seen another launcher's lock held.
	locksUnproven bool
}

// New returns a machine that only reads, until Publish. id is this launcher's.
func New(now time.Time, out *effect.Queue, role record.Role, id string) *Machine {
	return &Machine{out: out, state: Idle, changedAt: now, id: id, locksUnproven: role == record.Sidecar}
}

// ID returns this launcher's ID, as the others see it.
func (m *Machine) ID() string {
	return m.id
}

// View returns the other launchers, as last seen.
func (m *Machine) View() []record.Peer {
	return m.view
}

// Known reports whether the view comes from any reading at all.
func (m *Machine) Known() bool {
	return m.succeeded > 0
}

// Published reports whether the others can read this launcher's record, as it was when a ticket was drawn.
func (m *Machine) Published(t Ticket) bool {
	return m.saved && m.ended >= t
}

// Publish lets the others see this launcher from now on.
func (m *Machine) Publish() {
	m.publish = true
	m.Refresh()
}

// Update sets this launcher's record.
// A change is written at once, unless it is only in the current memory use or the CPU figures.
func (m *Machine) Update(own record.Record) {
	previous := m.own
	m.own = own
	// These change with nearly every sample, and can wait for the next reading.
	previous.Usage.Memory = own.Usage.Memory
	previous.Usage.CPUSeconds = own.Usage.CPUSeconds
	previous.Usage.CPUThrottled = own.Usage.CPUThrottled
	if m.publish && !reflect.DeepEqual(own, previous) {
		m.Refresh()
	}
}

// Refresh asks for a reading that begins after now.
func (m *Machine) Refresh() Ticket {
	m.wanted = m.begun + 1
	return m.wanted
}

// Settled reports whether there is no more point in waiting for a reading.
func (m *Machine) Settled(t Ticket) bool {
	return m.ended >= t || m.state == Stalled
}

// Ended reports whether the volume has answered a reading, well or badly.
func (m *Machine) Ended(t Ticket) bool {
	return m.ended >= t
}

// Stalled reports whether the volume hangs.
func (m *Machine) Stalled() bool {
	return m.state == Stalled
}

// Fresh reports whether the view is at least as new as a ticket.
func (m *Machine) Fresh(t Ticket) bool {
	return m.succeeded >= t
}

// OnSynced takes the result of a reading.
func (m *Machine) OnSynced(now time.Time, e event.StateSynced) {
	m.state = Idle
	m.changedAt = now
	m.ended = m.begun
	m.id = e.ID
	m.saved = e.Saved
	if e.Known {
		m.succeeded = m.begun
		m.view = slices.Clone(e.Peers)
		for i, p := range m.view {
			if p.NowSidecar {
				m.view[i].Role = record.Sidecar
			}
		}
		m.presumeAlive()
	}
}

// LocksWork reports whether a free lock proves that its launcher is dead.
// Under gVisor, and on some volumes, a container does not see the locks of another.
func (m *Machine) LocksWork() bool {
	return !m.locksUnproven
}

// presumeAlive goes by an agent's own record, as long as no lock has been seen held.
func (m *Machine) presumeAlive() {
	if slices.ContainsFunc(m.view, func(p record.Peer) bool { return p.Alive }) {
		m.locksUnproven = false
	}
	if m.LocksWork() {
		return
	}
	for i, p := range m.view {
		m.view[i].Alive = p.Role == record.Agent && p.Link != "" && p.Phase < record.Cleaned
	}
}

// Deadline returns when Step is next needed. interval is how old the view may get.
func (m *Machine) Deadline(interval time.Duration) timer.Timer {
	switch m.state {
	case Idle:
		return timer.At(m.changedAt.Add(interval))
	case Syncing:
		return timer.At(m.changedAt.Add(policy.StateIO))
	default:
		return timer.Never()
	}
}

// CheckForStall gives up waiting for a reading that takes too long.
func (m *Machine) CheckForStall(now time.Time) {
	if m.state == Syncing && m.Deadline(0).Due(now) {
		m.state = Stalled
	}
}

// Step begins a reading if one is wanted or due. There is only one at a time.
func (m *Machine) Step(now time.Time, interval time.Duration) {
	if m.state != Idle {
		return
	}
	if m.wanted > m.begun || m.Deadline(interval).Due(now) {
		m.state = Syncing
		m.changedAt = now
		m.begun++
		m.out.Add(effect.SyncState{Publish: m.publish, Record: m.own})
	}
}
