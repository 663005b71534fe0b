// Package failures keeps the reason why an agent is not connected in sight: in the log, and in Events.
package failures

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// maxEvents bounds the Events about failures that are not final.
const maxEvents = 3

// Reporter remembers an agent's failures since it was last connected.
type Reporter struct {
	out        *effect.Queue
	eventAfter time.Duration

	last cause.Cause
	// since has the time at which each reason first appeared.
	since  map[cause.Reason]time.Time
	posted []cause.Reason
}

// NewReporter returns a reporter that asks for an Event once a reason has lasted for eventAfter.
func NewReporter(out *effect.Queue, eventAfter time.Duration) *Reporter {
	return &Reporter{out: out, eventAfter: eventAfter, since: map[cause.Reason]time.Time{}}
}

// Report tells of a failure that is not final.
func (r *Reporter) Report(now time.Time, c cause.Cause) {
	r.last = c
	if _, seen := r.since[c.Reason]; !seen {
		r.since[c.Reason] = now
	}
	if c.Reason == cause.DependencyNotReady {
		// Most pods wait a little, so this is no warning. No output of Java's can push the line out of sight.
		r.out.Add(effect.Log{Level: effect.Info, Message: "waiting: " + c.Message, Hint: c.Hint})
		return
	}
	r.out.Add(effect.Pin{Cause: c})
}

// Clear forgets the failures, because the agent has got past them.
func (r *Reporter) Clear() {
	r.last = cause.Cause{}
	clear(r.since)
	r.out.Add(effect.Pin{})
}

// Last returns the latest failure, if there is one.
func (r *Reporter) Last() cause.Cause {
	return r.last
}

// EventDue reports whether the latest failure has lasted long enough for an Event.
func (r *Reporter) EventDue() bool {
	return slices.Contains(r.posted, r.last.Reason)
}

// Deadline returns when the latest failure gets its Event. Each reason gets one.
func (r *Reporter) Deadline() timer.Timer {
	if !r.last.Failed() || r.EventDue() || len(r.posted) == maxEvents {
		return timer.Never()
	}
	return timer.At(r.since[r.last.Reason].Add(r.eventAfter))
}

// Step reports whether the latest failure has just become due for its Event.
func (r *Reporter) Step(now time.Time) bool {
	if !r.Deadline().Due(now) {
		return false
	}
	r.posted = append(r.posted, r.last.Reason)
	return true
}
