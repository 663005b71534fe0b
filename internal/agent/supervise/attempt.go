package supervise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

const (
	// An attempt with no outcome is looked into after stallAfter, and again at
	// that interval. After hangAfter it costs the JVM its life.
	stallAfter = 30 * time.Second
	hangAfter  = 2 * time.Minute
	// At the connect limit, an attempt that follows a failure gets only lastChance.
	lastChance = 8 * time.Second
	// agentPause is the agent's longest sleep between two attempts.
	agentPause = 10 * time.Second
)

// probeDue returns when an attempt has taken long enough to be looked into, or zero.
func (m *Machine) probeDue() time.Time {
	j := &m.jvm
	if j.attempt != attemptOpen || j.diagnosing.cause.Failed() || j.holdsSocket() {
		return time.Time{}
	}
	return earliest(j.nextProbe, m.lastChanceEnds())
}

// lastChanceEnds returns when an attempt with no outcome has used up the connect limit, or zero.
func (m *Machine) lastChanceEnds() time.Time {
	limit, chance := m.clocks.connectLimit(m.limits), stallAfter
	if limit.IsZero() {
		return limit
	}
	if m.standing.cause.Failed() {
		chance = lastChance
	}
	return later(limit, m.jvm.attemptAt.Add(chance))
}

// failed takes a failure that Java has just logged.
func (m *Machine) failed(c cause.Cause) {
	j := &m.jvm
	j.openAttempt(m.now.Add(agentPause))
	m.flaps.failed(c)                        // a connection may overtake the diagnosis
	if c.Reason == cause.IncompatibleAgent { // over WebSocket it connects all the same, until Jenkins drops it
		j.incompatible = failure{m.now, c}
	}
	if j.queued.cause.Failed() && j.queued.cause.Reason != c.Reason {
		m.clocks.refusedAt = time.Time{} // the outcome that is dropped here may have been another
	}
	j.queued = failure{m.now, c}
	m.resume()
}

// resume goes on with what waited for a diagnosis: the next failure, then the exit.
func (m *Machine) resume() {
	j := &m.jvm
	for m.phase == running && !j.diagnosing.cause.Failed() {
		next := j.queued
		j.queued = failure{}
		switch c := next.cause; {
		case c.FromJenkins() || c.Permanent() || c.Reason == cause.IncompatibleAgent:
			m.judge(next, cause.Cause{})
		case c.Failed():
			j.diagnosing, j.attempt = next, attemptOpen
			m.do(Diagnose, c)
		case j.crash.Failed():
			m.exited()
		default:
			return
		}
	}
}

// checked takes the result of a check that ran beside the JVM.
func (m *Machine) checked(found cause.Cause) {
	j := &m.jvm
	switch f := j.diagnosing; {
	case f.cause.Failed():
		j.diagnosing = failure{}
		m.judge(f, found)
		m.resume()
	case j.attempt != attemptProbed: // an outcome came first
	case j.holdsSocket():
		j.openAttempt(m.now)
	case found.Failed() && !found.Permanent():
		j.openAttempt(m.now)
		m.judge(failure{m.now, found}, cause.Cause{})
	case m.now.Sub(j.attemptAt) < hangAfter && !m.due(m.lastChanceEnds()):
		j.attempt, j.nextProbe = attemptOpen, j.nextProbe.Add(stallAfter)
	default:
		m.hung()
	}
}

// hung replaces a JVM whose attempt never ends. Before the first connection,
// or if its successor hangs as well, that is Java's failure like any other.
func (m *Machine) hung() {
	c := cause.Cause{
		Reason:  cause.Unreachable,
		Message: fmt.Sprintf("the agent's attempt to connect had no outcome in %.0fs, although preflight does not fail", m.now.Sub(m.jvm.attemptAt).Seconds()),
		Hint:    "something on the way drops packets or holds the connection; check JENKINS_URL, JENKINS_TUNNEL and network policies, and SIGQUIT shows where Java waits",
	}
	m.hangs++
	m.count(m.now, c)
	if (m.hangs > 1 || !m.clocks.reconnecting) && m.clocks.expired(m.limits) {
		m.giveUp(c)
		return
	}
	m.report(c)
	m.stop()
}

// judge judges a failure of Java's own. Nothing else ends an agent that runs.
func (m *Machine) judge(f failure, found cause.Cause) {
	j := &m.jvm
	c := cmp.Or(found, f.cause)
	// Where Java proves that preflight sees another world, Java stays.
	if c.FromJenkins() || f.cause.Outage && !c.Outage {
		j.tenure = stays
	}
	c.Outage = c.Outage || f.cause.Outage
	m.count(f.at, c)
	switch {
	case c.Permanent() && j.link == neverConnected:
		m.end(c)
	case m.clocks.expired(m.limits) || m.clocks.refusalExpired(m.limits) || m.limits.NoReconnect && !m.limits.WebSocket:
		m.giveUp(c)
	default:
		m.report(c)
		if j.tenure == onTrial && !j.crash.Failed() {
			m.stop()
		}
	}
}
