package supervise

import (
	"cmp"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// maxEvents bounds the Events about causes that stand.
const maxEvents = 3

// Stats counts what has happened so far.
type Stats struct {
	// Attempts has those that failed and the Connections.
	Attempts, Connections, Restarts int
}

// Stats returns the counts.
func (m *Machine) Stats() Stats {
	return m.stats
}

// standing is why the agent is not connected.
type standing struct {
	cause cause.Cause
	// since has the first time of each reason since the last connection.
	since  map[cause.Reason]time.Time
	posted []cause.Reason
}

// Standing returns the latest failure since the last connection, if there is one.
func (m *Machine) Standing() cause.Cause {
	return m.standing.cause
}

// count records a failed attempt.
func (m *Machine) count(at time.Time, c cause.Cause) {
	m.stats.Attempts++
	m.clocks.fail(at, c)
	m.flaps.failed(c)
}

func (m *Machine) report(c cause.Cause) {
	s := &m.standing
	if s.since == nil {
		s.since = map[cause.Reason]time.Time{}
	}
	s.cause, s.since[c.Reason] = c, cmp.Or(s.since[c.Reason], m.now)
	m.do(Report, c)
}

// postDue returns when the standing cause gets its Event, or zero. Each reason gets one.
func (m *Machine) postDue() time.Time {
	s := &m.standing
	if !s.cause.Failed() || m.limits.EventAfter == 0 || len(s.posted) == maxEvents || slices.Contains(s.posted, s.cause.Reason) {
		return time.Time{}
	}
	return s.since[s.cause.Reason].Add(m.limits.EventAfter)
}

func (m *Machine) post() {
	m.standing.posted = append(m.standing.posted, m.standing.cause.Reason)
	m.do(Post, m.standing.cause)
}
