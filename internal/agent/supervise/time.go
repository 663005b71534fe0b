package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

const (
	// Unless the agent is connected, the machine asks for a Tick at least this often. An event
	// that comes more than lateAfter behind it shows that the launcher was frozen.
	heartbeat = 2 * time.Second
	lateAfter = time.Second
)

// Deadline returns when the machine next needs a Tick, if it does.
func (m *Machine) Deadline() (time.Time, bool) {
	next := m.next()
	if m.phase != ended {
		next = earliest(next, m.drainDue())
	}
	return next.Add(m.frozen), !next.IsZero()
}

// next is Deadline in the machine's own time, or zero.
func (m *Machine) next() time.Time {
	j, beat := &m.jvm, earliest(m.now.Add(heartbeat), m.postDue())
	switch {
	case m.phase == ended || m.termination == catchingUp:
		return time.Time{}
	case m.phase == unprepared:
		return m.now
	case m.preparing():
		return earliest(beat, m.startLimit())
	case m.phase == backingOff:
		return earliest(beat, m.pauseEnds)
	case m.phase == probing:
		return earliest(beat, m.lastTrialDue())
	case m.phase != running:
		return beat
	case j.up():
		return j.nextSocketCheck(m.now)
	}
	return earliest(beat, m.probeDue(), j.stuckAt())
}

// advance moves the machine's time up to an event's.
func (m *Machine) advance(wall time.Time) {
	now := wall.Add(-m.frozen)
	if next := m.next(); !next.IsZero() && now.Sub(later(next, m.now)) > lateAfter {
		m.frozen += now.Sub(m.now)
		return
	}
	m.now = now
}

func (m *Machine) tick(socket Socket) {
	if m.due(m.postDue()) {
		m.post()
	}
	switch {
	case m.phase == probing && m.due(m.lastTrialDue()):
		m.check++ // the probe under way is obsolete
		m.trial(m.standing.cause)
	case m.phase == backingOff && m.due(m.pauseEnds):
		m.phase = probing
		m.do(Probe, cause.Cause{})
	case m.phase == running:
		m.observe(socket)
	}
	switch {
	case m.phase != running:
	case m.due(m.jvm.stuckAt()):
		m.stopStuck()
	case m.due(m.probeDue()):
		m.jvm.attempt = attemptProbed
		m.do(Probe, cause.Cause{})
	}
}

// wall returns the time of the latest event on the wall clock.
func (m *Machine) wall() time.Time {
	return m.now.Add(m.frozen)
}

func (m *Machine) due(at time.Time) bool {
	return !at.IsZero() && !m.now.Before(at)
}

// earliest leaves out the times that are zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
