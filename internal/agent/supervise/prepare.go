package supervise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

func (m *Machine) preparing() bool {
	return m.phase == waiting || m.phase == inStartHooks
}

// startLimit returns when the time for the waits and the start hooks is up, or zero.
func (m *Machine) startLimit() time.Time {
	if m.limits.Start == 0 {
		return time.Time{}
	}
	return m.clocks.began.Add(m.limits.Start)
}

// prepare takes the events before the first preflight.
func (m *Machine) prepare(e Event) {
	switch {
	case m.phase == unprepared:
		m.phase = waiting
		m.do(Wait, cause.Cause{})
	case e.Kind == Pending:
		if m.pending = e.Cause; m.phase == waiting {
			m.report(e.Cause)
		}
	case e.Kind == Done && e.Cause.Failed():
		m.end(e.Cause)
	case e.Kind == Done && m.phase == waiting:
		m.phase, m.pending, m.standing = inStartHooks, cause.Cause{}, standing{posted: m.standing.posted}
		m.do(RunStartHooks, cause.Cause{})
	case e.Kind == Done: // the other limits start here
		m.phase, m.clocks, m.pauseEnds = backingOff, clocks{began: m.now}, m.now
	case m.due(m.startLimit()):
		c := cmp.Or(m.pending, cause.Cause{
			Reason: cause.StartHookFailed, Message: "the start hooks cannot be listed in time", Hint: "check the volume of LAUNCHER_START_HOOKS_DIR, or raise LAUNCHER_START_TIMEOUT",
		})
		c.Message += fmt.Sprintf("; gave up after %s (LAUNCHER_START_TIMEOUT)", m.limits.Start)
		m.end(c)
	case m.due(m.postDue()):
		m.post()
	}
}
