package supervise

import (
	"fmt"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
)

// terminate handles a signal, and the events until the log is read. What the
// signal has done to the JVM or to the network is no failure.
func (m *Machine) terminate(e Event) {
	first := m.termination == notSignalled
	if first {
		m.termination, m.signal = catchingUp, e.Signal
		if m.preparing() {
			m.standing.cause = m.pending
		}
		m.drain = policy.Drain{Signalled: m.wall(), Timeout: m.limits.Drain, Shutdown: m.limits.Shutdown}
	}
	switch {
	case m.Dismissed() || e.Kind == Logged && e.Log == agentlog.Dismissed:
		m.end(dismissal())
	case first:
		m.do(CatchUp, cause.Cause{})
	case e.Kind == Signalled && e.Signal != syscall.SIGTERM:
		m.end(m.terminated())
	case e.Kind == CaughtUp && m.mayDrain():
		m.termination = asking
		m.do(Ask, cause.Cause{})
	case e.Kind == CaughtUp:
		m.end(m.terminated())
	case e.Kind == Logged && m.mayDrain(): // a drain needs to know what the JVM has done meanwhile
		m.logged(e)
	case e.Kind == Exited:
		m.jvm.link = disconnected
	}
}

func (m *Machine) mayDrain() bool {
	return m.signal == syscall.SIGTERM && m.limits.Drain > 0 && m.phase == running && m.jvm.up()
}

// Draining reports whether the agent has gone on after a SIGTERM.
func (m *Machine) Draining() bool {
	return m.termination == asking || m.termination == draining
}

// Drain returns what is known of the time after the signal.
func (m *Machine) Drain() policy.Drain {
	return m.drain
}

// drainDue returns when a drain next needs a look, in the machine's own time, or zero.
func (m *Machine) drainDue() time.Time {
	ends, _ := m.drain.Ends()
	switch m.termination {
	case asking:
		return earliest(ends, m.drain.Signalled.Add(policy.AskTimeout)).Add(-m.frozen)
	case draining:
		return ends.Add(-m.frozen)
	}
	return time.Time{}
}

// goOnDraining follows each event after a SIGTERM. While the socket is open a
// dismissal ends nothing: Jenkins closes the connection next, and a build cannot.
func (m *Machine) goOnDraining() {
	ends, why := m.drain.Ends()
	switch over := !m.wall().Before(ends); {
	case m.Dismissed() && (over || m.jvm.socket != SocketOpen):
		m.end(dismissal())
	case over:
		c := m.terminated()
		c.Message += "; " + why
		m.end(c)
	case m.termination == asking && (m.drain.Answer.Status != "" || m.due(m.drainDue())):
		m.termination = draining
		m.do(Drain, cause.Cause{})
	}
}

// terminated names any cause that stands: Jenkins may have given up first, and then shows just these lines.
func (m *Machine) terminated() cause.Cause {
	c := cause.Signalled(m.signal)
	if m.standing.cause.Failed() {
		c.Message += fmt.Sprintf(" while not connected (%s: %s)", m.standing.cause.Reason, m.standing.cause.Message)
		c.Hint = m.standing.cause.Hint
	}
	return c
}

// dismissal is the cause of a build's normal end.
func dismissal() cause.Cause {
	return cause.Cause{Reason: cause.Finished, Message: "Jenkins has dismissed the agent"}
}
