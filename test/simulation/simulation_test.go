// Package simulation runs the real state machine and the real policy through
// seeded random histories of a pod, and checks each decision against what truly happened.
package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
)

var (
	histories = flag.Uint64("histories", 3000, "number of histories to simulate")
	epoch     = time.Unix(1e9, 0)
)

// world is the clock, the dice and the pod of one history.
type world struct {
	*rand.Rand
	now time.Duration
	// frozen is the time for which the whole pod has stood still. The wall clock has it, and now does not.
	frozen    time.Duration
	queue     []scheduled
	violation string

	pod       policy.Pod
	launchers []*launcher
	deletedBy *launcher
	// terminating is set once the pod's containers have got SIGTERM.
	terminating bool
}

type scheduled struct {
	at  time.Duration
	run func()
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(limit)))
}

func (w *world) after(d time.Duration, run func()) {
	i := slices.IndexFunc(w.queue, func(s scheduled) bool { return s.at > w.now+d })
	if i < 0 {
		i = len(w.queue)
	}
	w.queue = slices.Insert(w.queue, i, scheduled{w.now + d, run})
}

func (w *world) violate(broken bool, what string) {
	if broken && w.violation == "" {
		w.violation = fmt.Sprintf("at %s: %s", w.now, what)
	}
}

func (w *world) wall() time.Time {
	return epoch.Add(w.now + w.frozen)
}

// runNext runs what is due next: something that was scheduled, or the machine's Tick.
func (w *world) runNext(machine *supervise.Machine, send func(supervise.Event)) bool {
	var next scheduled
	if machine != nil {
		if deadline, timed := machine.Deadline(); timed {
			next = scheduled{deadline.Sub(epoch) - w.frozen, func() { send(supervise.Event{Kind: supervise.Tick}) }}
		}
	}
	if len(w.queue) > 0 && (next.run == nil || w.queue[0].at <= next.at) {
		next, w.queue = w.queue[0], w.queue[1:]
	}
	if next.run == nil {
		return false
	}
	w.now = max(w.now, next.at)
	next.run()
	return true
}

// run returns how the history ended: with the agent's reason, "connected" or "killed".
func (h *history) run() string {
	last := h.periods[len(h.periods)-1]
	// By then every limit has passed since the world last changed, and Java has had its trial.
	horizon := max(last.from, 10*time.Minute) + h.limits.Connect + h.limits.Outage + h.limits.Reconnect + 6*time.Minute
	for steps := 0; h.violation == "" && h.now < horizon; steps++ {
		h.violate(steps > 100_000, "the machine spins")
		machine := h.machine
		if !h.self.alive {
			machine = nil
		}
		if !h.runNext(machine, h.send) {
			break
		}
	}
	h.checkPod(h.self)
	switch {
	case h.end.Reason != "":
		return string(h.end.Reason)
	case !h.self.alive:
		return "killed"
	}
	h.violate(!h.connected, "an agent that cannot connect was not ended, or one that can did not")
	return "connected"
}

func TestSimulation(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	for seed := range *histories {
		h := newPod(&world{Rand: rand.New(rand.NewPCG(seed, 0))})
		outcomes[h.run()]++
		if h.deletedBy != nil {
			outcomes["deleted by the "+string(h.deletedBy.peer().Role)]++
		}
		if h.violation != "" {
			t.Fatalf("seed %d, %s\nverdict %v\nlimits %+v, old %t, wrong preflight %t\nperiods %v", seed, h.violation, h.end, h.limits, h.old, h.wrongPreflight, h.periods)
		}
	}
	t.Log("measured:", *histories, "histories:", outcomes)
	for _, outcome := range []string{"connected", "killed", "deleted by the agent", "deleted by the sidecar", "Terminated", "Finished", "AgentCrashed", "Unreachable", "HostNotFound", "UnknownAgent", "AlreadyConnected", "StartHookFailed"} {
		if outcomes[outcome] == 0 {
			t.Errorf("no history ended as %s", outcome)
		}
	}
}
