package verdict

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// wait keeps the clocks from the start, or from a lost connection, until the
// next connection.
type wait struct {
	began time.Time
	// reconnecting is set if there was a connection before.
	reconnecting bool
	attempts     int
	latest       cause.Cause

	// Time between two like observations counts as that kind. Where they
	// differ nobody knows when it changed, so neither clock runs.
	observed  time.Time
	wasDown   bool
	up, down  time.Duration
	anyLook   bool
	refusedAt time.Time // the first refusal of an unbroken run
}

// observe moves the clocks up to a look at the controller.
func (w *wait) observe(at time.Time, down bool) {
	if !w.anyLook {
		w.anyLook, w.observed, w.wasDown = true, w.began, down
	}
	elapsed := max(at.Sub(w.observed), 0)
	switch {
	case down && w.wasDown:
		w.down += elapsed
	case !down && !w.wasDown:
		w.up += elapsed
	}
	w.observed, w.wasDown = w.observed.Add(elapsed), down
}

// fail records a failed attempt.
func (w *wait) fail(at time.Time, c cause.Cause) {
	w.observe(at, c.Outage)
	w.attempts++
	w.latest = c
	if !c.Refused() {
		w.refusedAt = time.Time{}
	} else if w.refusedAt.IsZero() {
		w.refusedAt = at
	}
}

// left returns how long after the last observation a limit passes, if nothing changes.
func (w *wait) left(l Limits) (left time.Duration, limited bool) {
	total := w.observed.Sub(w.began)
	consider := func(applies bool, limit, used time.Duration) {
		if applies && limit > 0 && (!limited || limit-used < left) {
			left, limited = limit-used, true
		}
	}
	if w.reconnecting {
		consider(true, l.Reconnect, total)
		return left, limited
	}
	consider(!w.wasDown || w.up >= l.Connect, l.Connect, w.up)
	consider(w.wasDown, l.Outage, w.down)
	// However a flapping controller's time is divided, one of the two has passed by then.
	consider(l.Connect > 0 && l.Outage > 0, l.Connect+l.Outage, total)
	return left, limited
}

// expired reports whether a limit had passed at the last observation.
func (w *wait) expired(l Limits) bool {
	left, limited := w.left(l)
	return limited && left <= 0
}

// refusedForGood reports whether refusals have spanned their limit.
func (w *wait) refusedForGood(l Limits) bool {
	limit := l.Refusal
	if w.reconnecting {
		limit = l.RefusalConnected
	}
	return limit > 0 && !w.refusedAt.IsZero() && w.observed.Sub(w.refusedAt) >= limit
}
