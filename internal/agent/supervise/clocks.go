package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// clocks measure the time from the start, or from a lost connection, until the
// next connection.
type clocks struct {
	began time.Time
	// reconnecting is set if there was a connection before.
	reconnecting bool
	attempts     int
	latest       cause.Cause

	// Time between two like observations counts as that kind. Where they
	// differ nobody knows when it changed, so neither clock runs.
	observed    time.Time
	wasDown     bool
	up, down    time.Duration
	anyObserved bool
	refusedAt   time.Time // the first refusal of an unbroken run
}

// observe moves the clocks up to a look at the controller.
func (k *clocks) observe(at time.Time, down bool) {
	if !k.anyObserved {
		k.anyObserved, k.observed, k.wasDown = true, k.began, down
	}
	elapsed := max(at.Sub(k.observed), 0)
	switch {
	case down && k.wasDown:
		k.down += elapsed
	case !down && !k.wasDown:
		k.up += elapsed
	}
	k.observed, k.wasDown = k.observed.Add(elapsed), down
}

// fail records a failed attempt.
func (k *clocks) fail(at time.Time, c cause.Cause) {
	k.observe(at, c.Outage)
	k.attempts++
	k.latest = c
	if !c.Refused() {
		k.refusedAt = time.Time{}
	} else if k.refusedAt.IsZero() {
		k.refusedAt = at
	}
}

// left returns how long after the last observation a limit passes, if nothing changes.
func (k *clocks) left(l Limits) (left time.Duration, limited bool) {
	total := k.observed.Sub(k.began)
	consider := func(applies bool, limit, used time.Duration) {
		if applies && limit > 0 && (!limited || limit-used < left) {
			left, limited = limit-used, true
		}
	}
	if k.reconnecting {
		consider(true, l.Reconnect, total)
		return left, limited
	}
	consider(!k.wasDown || k.up >= l.Connect, l.Connect, k.up)
	consider(k.wasDown, l.Outage, k.down)
	// However a flapping controller's time is divided, one of the two has passed by then.
	consider(l.Connect > 0 && l.Outage > 0, l.Connect+l.Outage, total)
	return left, limited
}

// expired reports whether a limit had passed at the last observation.
func (k *clocks) expired(l Limits) bool {
	left, limited := k.left(l)
	return limited && left <= 0
}

// refusalExpired reports whether refusals have spanned their limit.
func (k *clocks) refusalExpired(l Limits) bool {
	limit := l.Refusal
	if k.reconnecting {
		limit = l.RefusalConnected
	}
	return limit > 0 && !k.refusedAt.IsZero() && k.observed.Sub(k.refusedAt) >= limit
}

// connectLimit returns when the connect limit passes if nothing changes, or zero if it is not running.
func (k *clocks) connectLimit(l Limits) time.Time {
	if k.reconnecting || k.wasDown || l.Connect == 0 {
		return time.Time{}
	}
	return later(k.observed, k.began).Add(l.Connect - k.up)
}
