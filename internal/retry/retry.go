// Package retry holds the one shape of backoff that the launcher uses.
package retry

import (
	"time"

	"github.com/cenkalti/backoff/v4"
)

// Backoff returns pauses that double from initial to limit and never stop.
// Each is drawn from the upper half of its step, so limit is a true limit and
// pods that failed together drift apart.
func Backoff(initial, limit time.Duration) backoff.BackOff {
	return backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(initial/4*3),
		backoff.WithMaxInterval(limit/4*3),
		backoff.WithRandomizationFactor(1.0/3),
		backoff.WithMultiplier(2),
		backoff.WithMaxElapsedTime(0),
	)
}
