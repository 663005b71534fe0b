package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// dismissalTrust is how long a dismissal explains a signal while the connection
// stays open. Jenkins closes it within seconds, so after that the line was someone else's.
const dismissalTrust = time.Minute

// logged takes an event of the agent's log.
func (m *Machine) logged(e Event) {
	j := &m.jvm
	if !e.Cause.Failed() { // the agent's own code runs
		j.archive = archiveCleared
	}
	switch e.Log {
	case agentlog.Readable:
		if j.up() && j.socket == SocketUnseen { // it has only now begun, so that was a Java agent's line
			j.link = neverConnected
		}
		if j.log = readable; j.hasLimits() && !m.limits.OwnLogging && j.attempt == noAttempt {
			j.openAttempt(m.now)
		}
	case agentlog.Attempting, agentlog.AttemptFailed:
		m.observe(e.Socket)
		if e.NewJar && m.phase == running && j.hasLimits() {
			j.tenure = onTrial
		}
		m.attempted(e.Cause)
	case agentlog.Connected:
		m.connected(e)
	case agentlog.Disconnected:
		if j.link == connected {
			j.link, j.changedAt = disputed, m.now
		}
		m.observe(e.Socket)
	case agentlog.Incompatible:
		if m.now.Sub(j.connectedAt) <= incompatibleWithin {
			j.incompatible = failure{m.now, e.Cause}
		}
	case agentlog.OutOfMemory:
		j.outOfMemory = failure{m.now, e.Cause}
	case agentlog.Dismissed:
		if j.link != neverConnected || j.log == unreadable { // it comes over the connection
			j.closeAttempt()
			j.intent, j.dismissedAt = dismissed, m.now
		}
	case agentlog.BailedOut:
		if m.observe(e.Socket); j.intent == retrying && !j.up() {
			j.intent = bailedOut
		}
	}
}

// attempted takes the start of an attempt, or its failure.
func (m *Machine) attempted(failure cause.Cause) {
	j := &m.jvm
	if m.phase != running || j.link == connected {
		return
	}
	j.lastFailure = failure
	if j.up() {
		return
	}
	j.quietSince, j.outOfMemory.cause = m.now, cause.Cause{}
	if j.link == disconnected && (j.intent == dismissed || !failure.Failed()) { // an agent that is leaving would not try again
		j.intent = retrying
	}
	switch {
	case !j.hasLimits():
	case failure.Failed():
		m.failed(failure)
	default:
		j.openAttempt(m.now)
	}
}

// Dismissed reports whether a signal now would be the normal end of a build.
func (m *Machine) Dismissed() bool {
	j := &m.jvm
	return j.intent == dismissed && (j.socket != SocketOpen || m.now.Sub(j.dismissedAt) < dismissalTrust)
}
