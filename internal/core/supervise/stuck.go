package supervise

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// A JVM that has lost its connection and does nothing about it is stuck after these times.
const (
	stuckAfter            = 2 * time.Minute
	stuckAfterOutOfMemory = 30 * time.Second
)

// silence measures how long a JVM without a connection has shown no life.
type silence struct {
	// since is when the connection was lost, or when the last attempt had its outcome.
	since time.Time
	// lastSocketAt is when the JVM last held a socket that could be a connection.
	lastSocketAt time.Time
	// outOfMemory is the error that the JVM has not yet been seen to outlive.
	outOfMemory failure
}

// holdsSocket reports whether the JVM has a socket that could be a connection to the controller.
func (j *jvm) holdsSocket() bool {
	return j.connection.AnyTrackedIsOpen() || j.connection.HasLaterSocket()
}

func (m *Machine) onOutOfMemory(c cause.Cause) {
	j := &m.jvm
	j.connection.OnOutOfMemory(m.now)
	// Without a connection the first error counts, or a JVM that keeps logging them would never be stuck.
	if j.connection.Up() || !j.silence.outOfMemory.cause.Failed() {
		j.silence.outOfMemory = failure{m.now, c}
	}
}

// onAttemptBegun forgets an old OutOfMemoryError. A JVM that begins an attempt so long after one has outlived it.
func (s *silence) onAttemptBegun(now time.Time) {
	if now.Sub(s.outOfMemory.at) > stuckAfterOutOfMemory {
		s.outOfMemory = failure{}
	}
}

// stuckAt returns when a JVM that has lost its connection counts as stuck.
func (m *Machine) stuckAt() timer.Timer {
	j := &m.jvm
	if !j.lost() || !j.connection.HasSockets() || j.exited() {
		return timer.Never()
	}
	outOfMemory := j.silence.outOfMemory
	wait := stuckAfter
	quiet := timer.At(j.silence.since)
	if outOfMemory.cause.Failed() {
		wait = stuckAfterOutOfMemory
		quiet = quiet.NotBefore(outOfMemory.at)
	}

	attempting := j.attempt.state != noAttempt
	atLimit := m.clocks.reconnectLimit().NotBefore(quiet.Add(wait).Time())
	switch {
	case !outOfMemory.cause.Failed() && (attempting || j.connection.AnyTrackedIsOpen()):
		// An attempt that only stalls has rules of its own.
		return timer.Never()
	case attempting:
		// A logged attempt proves that no socket is a connection.
		return quiet.Add(wait)
	case j.holdsSocket():
		// A socket delays the verdict, because it may be a connection that the log does not show.
		return atLimit
	}
	return timer.Earliest(atLimit, quiet.NotBefore(j.silence.lastSocketAt).Add(wait))
}

func (m *Machine) stopStuck() {
	j := &m.jvm
	what := "has not tried again"
	if j.attempt.state != noAttempt {
		what = "has not got it back"
	}
	j.stopCause = cause.Cause{
		Reason:  cause.AgentCrashed,
		Message: fmt.Sprintf("the JVM has lost its connection and %s in %.0fs", what, m.now.Sub(j.silence.since).Seconds()),
		Hint:    "its last lines are above; LAUNCHER_MAX_RESTARTS lets the launcher start it again",
	}
	if outOfMemory := j.silence.outOfMemory.cause; outOfMemory.Failed() {
		j.stopCause.Message += ", after " + outOfMemory.Message
		j.stopCause.Hint = outOfMemory.Hint
	}
	m.stop()
}
