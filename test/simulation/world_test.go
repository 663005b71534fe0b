// Package simulation runs the production event loop through seeded random histories of a pod.
//
// Only the effects and the time are simulated: the controller, the JVM, the kubelet, the API server and the volume.
// Each decision of a launcher is checked against what has truly happened.
package simulation

import (
	"container/heap"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

var (
	histories = flag.Uint64("histories", 200, "number of histories to simulate in each test")
	trace     = flag.Int64("seed", -1, "simulate only this seed, and print its events and effects")
	epoch     = time.Unix(1e9, 0)
)

const never = 1000 * time.Hour

// world is the clock and the dice of one history.
type world struct {
	*rand.Rand
	now time.Duration
	// frozen is the time for which the whole pod has stood still. The wall clock has it, and now does not.
	frozen    time.Duration
	queue     queue
	scheduled int
	violation string
	// running has the launchers of all pods, and events the names of the Events that they have posted.
	running []*launcher
	events  map[string]bool
}

// eachHistory runs a function for each seed. It must return a word for the outcome.
// The test fails unless each of the expected outcomes occurs, so that no check goes unused.
func eachHistory(t *testing.T, expected []string, run func(*world) string) {
	t.Helper()
	outcomes := map[string]int{}
	first, end := uint64(0), *histories
	if *trace >= 0 {
		first = uint64(*trace)
		end = first + 1
	}
	for seed := first; seed < end; seed++ {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), events: map[string]bool{}}
		outcomes[run(w)]++
		if w.violation != "" {
			t.Fatalf("seed %d, %s\nrun this test with -seed %d to see its history", seed, w.violation, seed)
		}
	}
	t.Log("measured:", *histories, "histories:", outcomes)
	for _, outcome := range expected {
		if outcomes[outcome] == 0 && *trace < 0 {
			t.Errorf("no history ended as %q", outcome)
		}
	}
}

type task struct {
	at    time.Duration
	order int
	run   func()
}

type queue []task

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q queue) Less(i, j int) bool {
	return q[i].at < q[j].at || q[i].at == q[j].at && q[i].order < q[j].order
}

func (q *queue) Push(t any) {
	*q = append(*q, t.(task))
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(limit)))
}

func (w *world) oneIn(n int) bool {
	return w.IntN(n) == 0
}

func pick[T any](w *world, choices ...T) T {
	return choices[w.IntN(len(choices))]
}

func (w *world) after(d time.Duration, run func()) {
	w.scheduled++
	heap.Push(&w.queue, task{w.now + d, w.scheduled, run})
}

// sometimes runs something within the first five minutes, in one history of n.
func (w *world) sometimes(n int, run func()) {
	if w.oneIn(n) {
		w.after(w.upTo(5*time.Minute), run)
	}
}

func (w *world) violate(broken bool, what string) {
	if broken && w.violation == "" {
		w.violation = fmt.Sprintf("at %s: %s", w.now, what)
	}
}

// runNext runs what is due next: something that was scheduled, or a launcher's Tick.
func (w *world) runNext() bool {
	w.running = slices.DeleteFunc(w.running, func(l *launcher) bool { return !l.alive })
	var ticked *launcher
	at := never
	for _, l := range w.running {
		if l.deadline.IsSet() && w.since(l.deadline.Time()) < at {
			ticked, at = l, w.since(l.deadline.Time())
		}
	}
	switch {
	case len(w.queue) > 0 && w.queue[0].at <= at:
		next := heap.Pop(&w.queue).(task)
		w.now = max(w.now, next.at)
		next.run()
	case ticked != nil:
		w.now = max(w.now, at)
		ticked.send(event.Tick{})
	default:
		return false
	}
	return true
}

// runWhile goes on for as long as a condition holds, and no rule is broken.
func (w *world) runWhile(condition func() bool) {
	for steps := 0; w.violation == "" && condition() && w.runNext(); steps++ {
		w.violate(steps > 1_000_000, "the loop spins")
	}
}

func (w *world) wall() time.Time {
	return epoch.Add(w.now + w.frozen)
}

// since returns a time of the wall clock as a time of the history.
func (w *world) since(wall time.Time) time.Duration {
	return wall.Sub(epoch) - w.frozen
}
