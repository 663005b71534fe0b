package policy_test

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

func TestOnlyTheLeastGraceHasOvertime(t *testing.T) {
	t.Parallel()
	start := time.Unix(1e9, 0)
	in := func(seconds time.Duration) timer.Timer { return timer.At(start.Add(seconds * time.Second)) }
	// All times are in milliseconds from the start.
	for _, row := range []struct {
		name                 string
		podDeadline          timer.Timer
		cleanupEnded         time.Duration
		hooks, removal, kill int64
	}{
		{"no deadline", timer.Never(), 1000, 20000, 22500, 25000},
		{"no deadline, and a removal that hangs", timer.Never(), 23500, 20000, 22500, 25000},
		{"a short grace period", in(11), 9000, 8000, 9000, 10000},
		{"a forced deletion", in(2), 1000, 1600, 22500, 2000},
		{"a forced deletion that the kubelet lets go on", in(2), 7000, 1600, 22500, 9000},
		{"the same, up to the launcher's own limit", in(2), 23500, 1600, 22500, 25000},
		{"a kubelet that is late", in(-5), 1000, 1600, 22500, 2000},
	} {
		budget := policy.NewBudget(start, 25*time.Second, row.podDeadline)
		hooks := budget.Cleanup().Sub(start).Milliseconds()
		removal := budget.WithOvertime().LateRemoval().Sub(start).Milliseconds()
		kill := budget.Renewed(start.Add(row.cleanupEnded * time.Millisecond)).Kill().Sub(start).Milliseconds()
		if hooks != row.hooks || removal != row.removal || kill != row.kill {
			t.Errorf("%s: hooks end at %d, the removal at %d, and SIGKILL comes at %d", row.name, hooks, removal, kill)
		}
	}
}
