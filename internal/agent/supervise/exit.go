package supervise

import (
	"cmp"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

const (
	// A JVM that dies later than this has not died of its start-up archive.
	archiveSuspicion = 10 * time.Second
	// The sockets of a JVM that is killed close a moment before its exit is known.
	dyingTime = 3 * time.Second

	aborted = 128 + int(syscall.SIGABRT)
	killed  = 128 + int(syscall.SIGKILL)
)

// died takes the exit of a JVM that nobody has stopped.
func (m *Machine) died(e Event) {
	j := &m.jvm
	switch {
	case j.archive == archiveSuspect && e.Cause.Status != 0 && m.now.Sub(j.startedAt) < archiveSuspicion:
		*j = jvm{startedAt: m.now, preflight: j.preflight, tenure: j.tenure}
		m.do(StartWithoutArchive, cause.Cause{})
	// A build's pkill -9 java cannot kill the stock agent, which is PID 1.
	case e.Cause.Status == killed && e.NoOOMKill && !m.Dismissed() && (j.up() || j.link == disconnected && m.now.Sub(j.changedAt) < dyingTime):
		m.crashed(e.Cause, max(m.limits.MaxRestarts, m.limits.KillRestarts))
	default:
		j.crash = e.Cause
		m.resume()
	}
}

// exited judges the JVM's exit. Its code says little: a usage error is 0 too.
func (m *Machine) exited() {
	j := &m.jvm
	code, last := j.crash.Status, j.lastFailure
	byItself := code == 0 || code == 1 || code == 255 || code == aborted && j.log == unreadable
	switch {
	case m.Dismissed() || j.intent == dismissed && code == 0:
		m.end(dismissal())
	case byItself && (last.Permanent() || j.log == unreadable && last.Reason == cause.IncompatibleAgent):
		m.end(last)
	case byItself && j.log == unreadable && last.Reason == cause.AgentCrashed: // it lacked PIDs or memory
		m.startFailed(last)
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
		m.restart()
	default:
		m.crashed(j.crash, m.limits.MaxRestarts)
	}
}

// stopped takes the exit of a JVM that the machine has stopped.
func (m *Machine) stopped(exit cause.Cause) {
	switch j := &m.jvm; {
	case !j.stuck.Failed():
		m.backOff()
	case j.intent == dismissed:
		m.end(dismissal())
	default:
		j.stuck.Status = exit.Status
		m.crashed(j.stuck, m.limits.MaxRestarts)
	}
}

func (m *Machine) crashed(crash cause.Cause, maxRestarts int) {
	if m.stats.Restarts >= maxRestarts {
		m.end(crash)
		return
	}
	m.stats.Restarts++
	m.report(crash)
	m.restart()
}

func (m *Machine) restart() {
	if m.jvm.up() {
		m.do(Down, cause.Cause{})
		m.startReconnecting()
	}
	m.backOff()
}

// startFailed takes a JVM that could not start. Unless that is for good, it counts as a failed attempt.
func (m *Machine) startFailed(c cause.Cause) {
	m.count(m.now, c)
	switch {
	case c.Permanent():
		m.end(c)
	case m.clocks.expired(m.limits):
		m.giveUp(c)
	default:
		m.report(c)
		m.backOff()
	}
}
