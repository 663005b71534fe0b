package retry_test

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

func TestBackoffDoublesWithJitterUpToItsLimit(t *testing.T) {
	t.Parallel()
	pauses, seen := retry.Backoff(100*time.Millisecond, 2*time.Second), map[time.Duration]bool{}
	for step := 100 * time.Millisecond; len(seen) < 50; step = min(2*step, 2*time.Second) {
		pause := pauses.NextBackOff()
		if pause < step/2-time.Microsecond || pause > step+time.Microsecond || seen[pause] {
			t.Fatalf("a pause of %s in the step of %s", pause, step)
		}
		seen[pause] = true
	}
}
