package policy

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// Times that do not depend on the settings.
const (
	// StateIO bounds each wait for a file, whose volume may hang.
	StateIO = time.Second
	// EventWait is how long the deletion waits for the Event, since a token ends with its pod.
	EventWait = 500 * time.Millisecond
	// AfterSignal is how long requests to the API server go on once the pod is being deleted anyway.
	AfterSignal = 1500 * time.Millisecond
	// LeastGrace is what the kubelet leaves between SIGTERM and SIGKILL, however a pod is deleted.
	LeastGrace = 2 * time.Second
)

// exitMargin is kept before the kubelet's SIGKILL, for the end of the log and the exit.
const exitMargin = time.Second

// Budget divides the time of a shutdown among its steps.
type Budget struct {
	Start time.Time
	Total time.Duration
	// Overtime is what the launcher's own limit allows beyond Total, if the kubelet's SIGKILL may come later.
	Overtime time.Duration
}

// NewBudget starts a shutdown. podDeadline is when the kubelet sends SIGKILL, if that is known.
func NewBudget(now time.Time, timeout time.Duration, podDeadline timer.Timer) Budget {
	if !podDeadline.IsSet() {
		return Budget{Start: now, Total: timeout}
	}
	left := podDeadline.Time().Sub(now)
	if left > LeastGrace {
		// The cleanup needs its LeastGrace more than the log needs the margin.
		return Budget{Start: now, Total: min(timeout, max(left-exitMargin, LeastGrace))}
	}
	if left <= 0 {
		// The launcher still runs, so the kubelet is late. It may kill at any moment.
		left = LeastGrace
	}
	// Some kubelets, such as that of 1.30.3, give a forced deletion the pod's whole grace period.
	total := min(timeout, left)
	return Budget{Start: now, Total: total, Overtime: timeout - total}
}

// WithOvertime returns the budget for a removal, and for the end of a sidecar's command.
// Giving either up would leak cgroups, and the kubelet's SIGKILL does no worse.
func (b Budget) WithOvertime() Budget {
	return Budget{Start: b.Start, Total: b.Total + b.Overtime}
}

// PeersStart is when a launcher that is still working counts as not shutting down.
// The kubelet signals a pod's containers together.
func (b Budget) PeersStart() time.Time {
	return b.Start.Add(time.Second)
}

// Cleanup ends the hooks, and a removal that runs at the same time. The last fifth is kept for stopping processes.
func (b Budget) Cleanup() time.Time {
	return b.Start.Add(b.Total / 5 * 4)
}

// LateRemoval ends a removal that has waited for the hooks. It takes half of the last fifth.
func (b Budget) LateRemoval() time.Time {
	return b.Cleanup().Add(b.Total / 10)
}

// Abandon is when the shutdown goes on without a cleanup that hangs on a volume.
func (b Budget) Abandon() time.Time {
	return b.LateRemoval().Add(StateIO)
}

// Command ends the wait for a sidecar's command that gets SIGTERM now. It leaves a quarter to all other processes.
func (b Budget) Command(now time.Time) time.Time {
	return now.Add(b.Kill().Sub(now) / 4 * 3)
}

// Kill is when all that still runs gets SIGKILL.
func (b Budget) Kill() time.Time {
	return b.Start.Add(b.Total)
}
