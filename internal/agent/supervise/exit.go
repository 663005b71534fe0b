package supervise

import (
	"cmp"

	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/cause"
)

// died takes the JVM's exit.
func (m *Machine) died(crash cause.Cause) {
	j := &m.jvm
	if j.archive == archiveSuspect && crash.Status != 0 && m.now.Sub(j.startedAt) < archiveSuspicion {
		*j = jvm{startedAt: m.now, preflight: j.preflight, tenure: j.tenure}
		m.do(StartWithoutArchive, cause.Cause{})
		return
	}
	j.crash = crash
	m.resume()
}

// exited judges the JVM's exit. Its code says little: a usage error is 0 too.
func (m *Machine) exited() {
	j := &m.jvm
	code, last := j.crash.Status, j.lastFailure
	byItself := code == 0 || code == 1 || code == 255
	switch {
	case j.intent == dismissed:
		m.end(dismissal())
	case byItself && (last.Immediate() || j.log == unreadable && last.Reason == cause.IncompatibleAgent):
		m.end(last)
	case code == 0 && (j.log == unreadable || m.limits.NoReconnect && j.link != neverConnected && !last.Failed()):
		m.end(cause.Cause{Reason: cause.Finished, Message: "the agent has exited"})
	case j.log == unreadable:
		m.end(j.crash)
	case byItself && (j.intent == bailedOut || m.limits.NoReconnect && last.Failed()):
		m.giveUp(cmp.Or(m.clocks.latest, cause.Cause{
			Reason:  cause.Unreachable,
			Message: "the connection was lost, and -noReconnectAfter ran out before the agent tried again",
			Hint:    "raise -noReconnectAfter in REMOTING_OPTS: the agent sleeps 10s before its first attempt",
		}))
	case byItself && last.Failed(): // older agents exit where newer ones retry
		m.backOff()
	case m.restarts < m.limits.MaxRestarts:
		m.restarts++
		m.report(j.crash)
		if j.link == connected {
			m.do(Down, cause.Cause{})
			m.clocks = clocks{began: m.now, reconnecting: true}
		}
		m.backOff()
	default:
		m.end(j.crash)
	}
}
