package supervise

import (
	"fmt"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/cause"
)

// terminate handles a signal, and the events until the log is read. What the
// signal has done to the JVM or to the network is no failure.
func (m *Machine) terminate(e Event) {
	if e.Kind == Signalled {
		m.termination, m.signal = catchingUp, e.Signal
	}
	switch {
	case m.Dismissed() || e.Kind == Logged && e.Log == agentlog.Dismissed:
		m.end(dismissal())
	case e.Kind == Signalled:
		m.do(CatchUp, cause.Cause{})
	case e.Kind == CaughtUp:
		m.end(m.terminated())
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
