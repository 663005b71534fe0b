package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// While an agent is not connected, its clock asks for a Tick at this interval.
	heartbeat = 2 * time.Second
	// An event that comes more than lateAfter behind a deadline shows that the launcher was frozen.
	lateAfter = time.Second
)

// runningClock is the time for which the launcher has run. It stands still while the container is frozen.
// The agent's limits use it, because Java cannot connect during that time either.
type runningClock struct {
	now time.Time
	// frozen is how far it is behind the wall clock.
	frozen   time.Duration
	nextBeat time.Time
}

// advance moves the clock up to an event. expected is when an event was due at the latest, on this clock.
func (c *runningClock) advance(wall time.Time, expected timer.Timer) {
	now := wall.Add(-c.frozen)
	if expected.NotBefore(c.now).Add(lateAfter).Due(now) {
		c.frozen += now.Sub(c.now)
		return
	}
	c.now = now
	if !now.Before(c.nextBeat) {
		c.nextBeat = now.Add(heartbeat)
	}
}
