package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/history"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// controllerState is what the latest failure has shown of the controller.
type controllerState string

const (
	notObserved    controllerState = ""
	controllerUp   controllerState = "up"
	controllerDown controllerState = "down"
)

// clocks measure the time until the next connection, from the start or from a lost connection.
type clocks struct {
	began time.Time
	// reconnecting is set if there was a connection before.
	reconnecting bool
	// These are the limits that apply. Zero is no limit.
	connect, outage, reconnect, refusal time.Duration

	// These three change the limits before the first connection.
	// starved is the time for which Java has had to wait for the CPU.
	starved time.Duration
	earlier history.Earlier
	// keepTrying takes the place of the connect limit for a fault that may pass, in a pod that cannot be replaced.
	keepTrying time.Duration

	attempts int
	repairs  int
	latest   cause.Cause

	// The time between two like observations counts as up or as down.
	// If they differ, nobody knows when the change came, so neither clock runs.
	controller controllerState
	observedAt time.Time
	up, down   time.Duration
	// refusalLimit is set during an unbroken run of refusals.
	refusalLimit timer.Timer
}

// fail records a failed attempt.
func (k *clocks) fail(at time.Time, c cause.Cause) {
	k.observe(at, c.Outage)
	k.attempts++
	k.latest = c
	if !c.Refused() {
		k.refusalLimit = timer.Never()
	} else if !k.refusalLimit.IsSet() {
		k.refusalLimit = timer.Limit(at, k.refusal)
	}
}

// observe moves the clocks up to an observation of the controller.
func (k *clocks) observe(at time.Time, down bool) {
	observed := controllerUp
	clock := &k.up
	if down {
		observed = controllerDown
		clock = &k.down
	}
	elapsed := max(at.Sub(k.observedAt), 0)
	if k.controller == observed || k.controller == notObserved {
		*clock += elapsed
	}
	k.controller = observed
	k.observedAt = k.observedAt.Add(elapsed)
}

// allowedUp returns how long the agent may fail while the controller is up. Zero is no limit.
func (k *clocks) allowedUp() time.Duration {
	if k.connect == 0 {
		return 0
	}
	allowed := k.keepTrying
	if k.earlier.Other != nil {
		allowed -= *k.earlier.Other
	}
	if k.latest.Failed() && !k.latest.MayPass() {
		allowed = 0
	}
	return max(allowed, k.connect) + k.starved
}

// outageLimit returns when the outage limit passes for this pod alone, if the controller stays down.
func (k *clocks) outageLimit() timer.Timer {
	return timer.Limit(k.observedAt.Add(k.starved-k.down), k.outage)
}

// connectLimit returns when the connect limit passes if nothing changes.
// It stands still during an outage, until that has lasted too long for the build's pods together.
func (k *clocks) connectLimit() timer.Timer {
	switch {
	case k.controller != controllerDown:
		return timer.Limit(k.observedAt.Add(-k.up), k.allowedUp())
	case k.earlier.Down != nil:
		return k.outageLimit().Add(-*k.earlier.Down)
	}
	return timer.Never()
}

func (k *clocks) reconnectLimit() timer.Timer {
	return timer.Limit(k.began, k.reconnect)
}

// nextLimit returns when the first of the limits passes if nothing changes.
func (k *clocks) nextLimit() timer.Timer {
	next := timer.Earliest(k.reconnectLimit(), k.connectLimit())
	if k.connect > 0 && k.up >= k.allowedUp() {
		return timer.At(k.observedAt)
	}
	if k.controller == controllerDown {
		next = timer.Earliest(next, k.outageLimit())
	}
	if k.connect > 0 && k.outage > 0 {
		// However the time of a flapping controller is divided, one of the two limits has passed by then.
		next = timer.Earliest(next, timer.Limit(k.began, k.allowedUp()+k.outage))
	}
	return next
}

// expired reports whether a limit had passed at the last observation.
func (k *clocks) expired() bool {
	return k.nextLimit().Due(k.observedAt)
}

// refusalExpired reports whether refusals have spanned their limit.
func (k *clocks) refusalExpired() bool {
	return k.refusalLimit.Due(k.observedAt)
}

// nameLimit adds the setting that limits the wait to the hint for a controller that is not ready.
func (k *clocks) nameLimit(c cause.Cause) cause.Cause {
	switch {
	case c.Reason != cause.ControllerUnavailable:
	case k.outage > 0:
		c.Hint += "; to wait longer, raise LAUNCHER_OUTAGE_TIMEOUT"
	case k.reconnect > 0:
		c.Hint += "; to wait longer, raise LAUNCHER_RECONNECT_TIMEOUT"
	}
	return c
}
