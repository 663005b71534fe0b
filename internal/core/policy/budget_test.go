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
		name           string
		podDeadline    timer.Timer
		hooks, removal int64
	}{
		{"no deadline", timer.Never(), 20000, 22500},
		{"a short grace period", in(11), 8000, 9000},
		{"a forced deletion", in(2), 1600, 22500},
		{"a kubelet that is late", in(-5), 1600, 22500},
	} {
		budget := policy.NewBudget(start, 25*time.Second, row.podDeadline)
		hooks := budget.Cleanup().Sub(start).Milliseconds()
		removal := budget.WithOvertime().LateRemoval().Sub(start).Milliseconds()
		if hooks != row.hooks || removal != row.removal {
			t.Errorf("%s: the hooks end at %d, and the removal at %d", row.name, hooks, removal)
		}
	}
}
