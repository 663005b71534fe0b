// Package retry holds the one shape of backoff that the launcher uses.
package retry

import (
	"context"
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

// Until retries until try succeeds or returns a backoff.Permanent error, or
// until the pauses or ctx end. It returns the last error that ctx did not cause.
func Until(ctx context.Context, pauses backoff.BackOff, try func() error) error {
	var last error
	_ = backoff.Retry(func() error {
		err := try()
		if err == nil || last == nil || ctx.Err() == nil {
			last = err
		}
		return err
	}, backoff.WithContext(pauses, ctx))
	return last
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
