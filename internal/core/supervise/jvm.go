package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/connection"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// dismissalCounts is how long a dismissal explains a signal while the connection stays open.
// Jenkins closes the connection within seconds, so after that the line was somebody else's.
const dismissalCounts = time.Minute

// intent is what the JVM does when it has no connection.
type intent string

const (
	retrying intent = "retrying"
	// dismissed means that Jenkins has turned reconnects off, so the JVM exits.
	dismissed intent = "dismissed"
	// bailedOut means that -noReconnectAfter has run out, so the JVM exits.
	bailedOut intent = "bailed out"
)

// failure is one that Java has logged, with its time.
type failure struct {
	at    time.Time
	cause cause.Cause
}

// jvm is what is known of one JVM.
type jvm struct {
	startedAt time.Time
	// preflight is what preflight had against starting it.
	preflight cause.Cause
	// stopOnFailure is set for a JVM that was started although preflight fails.
	stopOnFailure bool
	// mayDieOfTuning is set from a start with the launcher's own options until the agent's code runs.
	mayDieOfTuning bool
	// testsTuning is set for that same time if the JVM before this one has died with those options.
	testsTuning bool
	// logReadable is set once the agent's log can be followed. Until then the JVM gets no limits and no restarts.
	logReadable bool

	intent intent
	// dismissedAt is when a dismissal was last logged, whether or not that was true.
	dismissedAt timer.Timer

	connection  *connection.Machine
	connectedAt time.Time
	attempt     attempt
	silence     silence
	// incompatible is a class that the JVM could not load, or a controller that finds it too old.
	incompatible failure

	// stopCause is set if the machine has stopped the JVM because it was stuck.
	stopCause cause.Cause
	// exit is set once the JVM has exited by itself.
	exit cause.Cause
}

// forgetJVM makes room for the next JVM, which has all that has been repaired so far.
func (m *Machine) forgetJVM() {
	m.jvm = jvm{startedAt: m.now, intent: retrying, connection: connection.New(m.Out)}
	if m.repair.state == repaired {
		m.repair.state = notRepairing
	}
}

func (j *jvm) exited() bool {
	return j.exit.Failed()
}

func (j *jvm) neverConnected() bool {
	return j.connection.State() == connection.NeverConnected
}

func (j *jvm) lost() bool {
	return j.connection.State() == connection.Lost
}

// hasLimits reports whether the JVM's failures count against the limits.
func (j *jvm) hasLimits() bool {
	return j.logReadable && !j.connection.Up() && j.intent != dismissed
}

// Dismissed reports whether a signal now would be the normal end of a build.
func (m *Machine) Dismissed() bool {
	j := &m.jvm
	if j.intent != dismissed {
		return false
	}
	return !m.HoldsConnection() || !j.dismissedAt.Add(dismissalCounts).Due(m.now)
}

// forgetOldLines drops a dismissal or an OutOfMemoryError that the connection has outlived.
func (m *Machine) forgetOldLines() {
	j := &m.jvm
	if j.intent == dismissed && !m.Dismissed() {
		j.intent = retrying
	}
	if j.connection.Up() && !j.connection.RecentOutOfMemory() {
		j.silence.outOfMemory = failure{}
	}
}

// HoldsConnection reports whether the kernel confirms that the agent is connected.
func (m *Machine) HoldsConnection() bool {
	return m.jvm.connection.Up() && m.jvm.connection.HasSockets()
}

// onLogged takes an event of the agent's log.
func (m *Machine) onLogged(e event.Logged) {
	j := &m.jvm
	if !e.Cause.Failed() {
		m.onAgentCodeRuns()
	}
	switch e.Kind {
	case agentlog.Readable:
		m.onLogReadable()
	case agentlog.Attempting, agentlog.AttemptFailed:
		j.connection.OnAttempt(m.now)
		m.observe(e.Sockets)
		m.onAttempt(e.Cause)
	case agentlog.Handshaking:
		j.attempt.step = e.Cause
	case agentlog.Connected:
		m.onConnectedLine(e)
	case agentlog.Disconnected:
		j.connection.OnDisconnected(m.now)
		m.observe(e.Sockets)
	case agentlog.Incompatible:
		if m.now.Sub(j.connectedAt) <= incompatibleWithin {
			j.incompatible = failure{m.now, e.Cause}
		}
	case agentlog.OutOfMemory:
		m.onOutOfMemory(e.Cause)
	case agentlog.Dismissed:
		m.onDismissed()
	case agentlog.BailedOut:
		m.observe(e.Sockets)
		if j.intent == retrying && !j.connection.Up() {
			j.intent = bailedOut
		}
	}
}

func (m *Machine) onLogReadable() {
	j := &m.jvm
	// The agent has only now begun. So an earlier Connected was the line of a Java agent.
	if j.connection.Up() && !j.connection.HasSocketToController() {
		j.connection = connection.New(m.Out)
	}
	j.logReadable = true
	if j.hasLimits() && !m.Options.OwnLogging && j.attempt.state == noAttempt {
		j.attempt.open(m.now)
	}
}

func (m *Machine) onDismissed() {
	j := &m.jvm
	// A true dismissal comes over the connection.
	if j.neverConnected() && j.logReadable {
		return
	}
	j.attempt.close()
	j.intent = dismissed
	j.dismissedAt = timer.At(m.now)
}

// Dismissal is the cause of a build's normal end.
func Dismissal() cause.Cause {
	return cause.Cause{Reason: cause.Finished, Message: "Jenkins has dismissed the agent"}
}
