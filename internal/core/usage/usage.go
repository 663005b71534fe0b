// Package usage follows what the launcher's container uses. It only observes, and decides nothing about the agent.
package usage

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	readInterval = 5 * time.Second
	// lastReadLimit is how long the launcher's exit waits for the last reading.
	lastReadLimit = 500 * time.Millisecond
)

type state string

const (
	pausing state = "pausing"
	reading state = "reading"
	// readingLast waits for the reading that the summary needs.
	readingLast state = "reading last"
	finished    state = "finished"
)

// Machine reads the container's cgroup at intervals.
type Machine struct {
	out     *effect.Queue
	podName string
	state   state
	next    timer.Timer

	// first and last are nil until there is a reading.
	first, last *event.CgroupRead
}

// New returns a machine whose first reading is due at once.
func New(now time.Time, out *effect.Queue, podName string) *Machine {
	return &Machine{out: out, podName: podName, state: pausing, next: timer.At(now)}
}

// MemoryLimit returns the container's limit in bytes, or 0.
func (m *Machine) MemoryLimit() int64 {
	if m.last == nil {
		return 0
	}
	return m.last.MemoryLimit
}

// OOMKills returns how many processes the kernel has killed since the start, or nil if that is not known.
func (m *Machine) OOMKills() *int64 {
	if m.last == nil || !m.last.Counted {
		return nil
	}
	return new(m.last.OOMKills - m.first.OOMKills)
}

// OnRead takes a reading.
func (m *Machine) OnRead(now time.Time, e event.CgroupRead) {
	if m.first == nil {
		m.first = &e
	} else if kills := e.OOMKills - m.last.OOMKills; kills > 0 {
		m.logKills(kills, e.MemoryLimit)
	}
	m.last = &e
	if m.state == reading {
		m.state = pausing
		m.next = timer.At(now.Add(readInterval))
		return
	}
	m.state = finished
	m.next = timer.Never()
}

func (m *Machine) logKills(kills, limit int64) {
	m.out.Add(effect.Log{
		Level:   effect.Warn,
		Message: fmt.Sprintf("the kernel has killed %d of this container's processes for lack of memory (OOM)", kills),
		Hint:    cause.MemoryHint(limit),
		Pod:     m.podName,
		Numbers: []effect.Number{{Key: "oomKills", Value: kills}, {Key: "memoryLimit", Value: limit}},
	})
}

// ReadLast asks for the last reading. One that is under way will do.
func (m *Machine) ReadLast(now time.Time) {
	if m.state == pausing {
		m.out.Add(effect.ReadCgroup{})
	}
	m.state = readingLast
	m.next = timer.At(now.Add(lastReadLimit))
}

// Finished reports whether the last reading has come, or has had its time.
func (m *Machine) Finished() bool {
	return m.state == finished
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	return m.next
}

// Step reads the cgroup if that is due.
func (m *Machine) Step(now time.Time) {
	if !m.next.Due(now) {
		return
	}
	m.next = timer.Never()
	if m.state == readingLast {
		m.state = finished
		return
	}
	m.state = reading
	m.out.Add(effect.ReadCgroup{})
}
