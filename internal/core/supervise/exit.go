package supervise

import (
	"cmp"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

const (
	// A JVM that dies later than this has not died of the launcher's own options.
	tuningSuspicion = 10 * time.Second
	// The sockets of a JVM that is killed close a moment before its exit is known.
	dyingTime = 3 * time.Second
	// lastSignal is the highest number of a signal on Linux.
	lastSignal = 64
)

// onExit takes the exit of a JVM that the machine has not stopped.
func (m *Machine) onExit(e event.JVMExited) {
	j := &m.jvm
	diedAtOnce := e.Cause.Status != 0 && m.now.Sub(j.startedAt) < tuningSuspicion
	switch {
	case j.mayDieOfTuning && diedAtOnce && j.attempt.last.Reason != cause.IncompatibleAgent:
		m.restartWithoutTuning()
	case m.killedByBuild(e):
		m.stats.Restarts++
		m.Out.Log(effect.Warn, e.Cause.Message+", so it is started again")
		m.restart()
	default:
		j.exit = e.Cause
		m.resume()
	}
}

// restartWithoutTuning blames nothing yet: the next JVM may die as well, of the user's options.
func (m *Machine) restartWithoutTuning() {
	stopOnFailure := m.jvm.stopOnFailure
	m.tuning = false
	m.startJVM(m.jvm.preflight)
	m.jvm.stopOnFailure = stopOnFailure
	m.jvm.testsTuning = true
}

// onAgentCodeRuns takes the proof that a JVM has accepted its options.
func (m *Machine) onAgentCodeRuns() {
	m.jvm.mayDieOfTuning = false
	if !m.jvm.testsTuning {
		return
	}
	m.jvm.testsTuning = false
	m.Out.Add(effect.Log{
		Level:   effect.Warn,
		Message: "the JVM died at once with the launcher's options for a faster start, so it is started without them",
		Hint:    "if the image has a start-up archive, run jnlp-launcher warm again in its build",
	})
}

// killedByBuild recognises a build's pkill java, with any signal. Most cannot kill the stock agent, which is PID 1.
func (m *Machine) killedByBuild(e event.JVMExited) bool {
	j := &m.jvm
	signal := cause.Signal(e.Cause.Status - 128)
	switch {
	case !m.Limits.RestartKilled || signal < 1 || signal > lastSignal || m.Dismissed():
		return false
	case signal == cause.SIGKILL && !e.NoOOMKill:
		return false
	case j.connection.Up() || j.lost() && m.now.Sub(j.connection.DisconnectedAt()) < dyingTime:
		return true
	}
	// A second pkill may hit the next JVM before it has connected. But one that aborts then has crashed by itself.
	return m.clocks.reconnecting && !m.clocks.reconnectLimit().Due(m.now) && signal != cause.SIGABRT
}

// classifyExit judges the JVM's exit. Its code says little, because a usage error is 0 too.
func (m *Machine) classifyExit() {
	j := &m.jvm
	code := j.exit.Status
	last := j.attempt.last
	switch {
	case m.Dismissed() || j.dismissedAt.IsSet() && code == 0:
		m.end(Dismissal())
	case j.exitedByItself() && !j.logReadable && last.Remedy.NewerJava != "":
		m.state = Repairing
		m.forgetJVM()
		m.beginRepair(last)
	case j.exitedByItself() && last.Permanent():
		m.end(last)
	case !j.logReadable:
		m.classifySilentExit()
	case code == 0 && m.Options.NoReconnect && !j.neverConnected() && !last.Failed():
		m.end(plainExit())
	case j.exitedByItself() && (j.intent == bailedOut || m.Options.NoReconnect && last.Failed()):
		m.giveUp(cmp.Or(m.clocks.latest, cause.Cause{
			Reason:  cause.Unreachable,
			Message: "the connection was lost, and -noReconnectAfter ran out before the agent tried again",
			Hint:    "raise -noReconnectAfter in REMOTING_OPTS: the agent sleeps 10s before its first attempt",
		}))
	case j.exitedByItself() && last.Failed():
		// Older agents exit where newer ones retry.
		m.restart()
	default:
		m.restartOrEnd(j.exit)
	}
}

// classifySilentExit is for a JVM that has never got as far as the agent's log, or has its log turned off.
func (m *Machine) classifySilentExit() {
	j := &m.jvm
	last := j.attempt.last
	switch {
	case j.exitedByItself() && last.Reason == cause.IncompatibleAgent:
		m.end(last)
	case j.exitedByItself() && last.Reason == cause.AgentCrashed:
		// It has lacked PIDs or memory.
		m.onStartFailed(last)
	case j.exit.Status == 0:
		m.end(plainExit())
	default:
		m.end(j.exit)
	}
}

// exitedByItself reports whether the exit code is one that Java or the agent gives to an error.
func (j *jvm) exitedByItself() bool {
	switch j.exit.Status {
	case 0, 1, 255:
		return true
	case cause.SIGABRT.ExitCode():
		return !j.logReadable
	}
	return false
}

func plainExit() cause.Cause {
	return cause.Cause{Reason: cause.Finished, Message: "the agent has exited"}
}

// onStopped takes the exit of a JVM that the machine has stopped.
func (m *Machine) onStopped(exit cause.Cause) {
	j := &m.jvm
	switch {
	case !j.stopCause.Failed():
		m.pause()
	case j.intent == dismissed:
		m.end(Dismissal())
	default:
		j.stopCause.Status = exit.Status
		m.restartOrEnd(j.stopCause)
	}
}

func (m *Machine) restartOrEnd(crash cause.Cause) {
	if m.stats.Restarts >= m.Limits.MaxRestarts {
		m.end(crash)
		return
	}
	m.stats.Restarts++
	m.report(crash)
	m.restart()
}

func (m *Machine) restart() {
	if m.jvm.connection.Up() {
		m.Out.Log(effect.Warn, "the connection is lost")
		m.startReconnecting()
	}
	m.pause()
}

// onStartFailed takes a JVM that could not start. Unless that is for good, it counts as a failed attempt.
func (m *Machine) onStartFailed(c cause.Cause) {
	m.count(m.now, c)
	switch {
	case c.Permanent():
		m.end(c)
	case m.pastLimit(c):
		m.endAtLimit(c)
	default:
		m.report(c)
		m.pause()
	}
}
