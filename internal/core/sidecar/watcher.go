// Package sidecar has the machines of a launcher in a container next to the agent's.
package sidecar

import (
	"fmt"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// These are the intervals at which a sidecar reads the other launchers' records.
// It uses no inotify watch, since nested clusters use up the node's.
const (
	// Until it has found an agent, the interval grows from the first to the last.
	firstSearchInterval = 50 * time.Millisecond
	lastSearchInterval  = 2 * time.Second
	// It posts Events for an agent without a token.
	postForAgentInterval = time.Second
	// It needs to know soon if a new agent starts, or if an agent without a token drains.
	quickInterval = 250 * time.Millisecond
)

// State is what a sidecar is doing about the pod's agents.
type State string

// The states. docs/explanation/architecture.md has a diagram.
const (
	// Joining reads the records once, before the others can see this sidecar.
	Joining   State = "joining"
	Searching State = "searching"
	Following State = "following"
	// Polling follows an agent by its record alone, because this container may not see its lock.
	Polling State = "polling"
	// Judging reads the records again after an agent's end, to see whether the pod has failed.
	Judging State = "judging"
	// Delaying leaves a failed pod to Jenkins for LAUNCHER_DELETE_DELAY.
	Delaying State = "delaying"
	// Confirming reads the records a last time, in case a new agent has started.
	Confirming State = "confirming"
	PodFailed  State = "pod failed"
)

// Config has what a Watcher needs.
type Config struct {
	DeleteDelay time.Duration
	HasToken    bool
	// PodOwnsState is set if no record can be an earlier pod's.
	PodOwnsState bool
	// Situation describes this launcher to the policy.
	Situation func() policy.Situation

	Out    *effect.Queue
	Peers  *peers.Machine
	Poster *failures.Poster
}

// Watcher follows the pod's agents, and finds out when the pod has failed.
type Watcher struct {
	Config
	state     State
	enteredAt time.Time
	// reading is the one that the state waits for.
	reading peers.Ticket

	tracker policy.Tracker
	failure policy.Failure
}

// NewWatcher begins with a reading of the records.
func NewWatcher(now time.Time, config Config) *Watcher {
	w := &Watcher{Config: config}
	w.enter(now, Joining)
	return w
}

func (w *Watcher) enter(now time.Time, state State) {
	w.state = state
	w.enteredAt = now
	w.reading = w.Peers.Refresh()
}

// State returns the state.
func (w *Watcher) State() State {
	return w.state
}

// Tracker returns what the sidecar remembers of the agents.
func (w *Watcher) Tracker() policy.Tracker {
	return w.tracker
}

// Failure returns the agent's failure, once the state is PodFailed.
func (w *Watcher) Failure() cause.Cause {
	return w.failure.Cause
}

// Interval returns how old the view of the peers may get.
func (w *Watcher) Interval(now time.Time) time.Duration {
	agent := w.tracker.Followed()
	switch {
	case w.state == Joining || w.state == Searching:
		return min(max(now.Sub(w.enteredAt)/2, firstSearchInterval), lastSearchInterval)
	case w.state == Polling && agent.DrainTimeout == 0:
		return postForAgentInterval
	case w.state != Following:
		return quickInterval
	case !w.ActsForAgent():
		return peers.IdleInterval
	case agent.DrainTimeout > 0:
		return quickInterval
	}
	return postForAgentInterval
}

// ActsForAgent reports whether this sidecar makes the requests for a live agent that has no token.
func (w *Watcher) ActsForAgent() bool {
	return (w.state == Following || w.state == Polling) && w.HasToken && !w.tracker.Followed().HasToken
}

// Handle takes an event.
func (w *Watcher) Handle(now time.Time, e event.Event) {
	if w.Peers.Stalled() {
		// An agent that ends now cannot record why, so its silence will prove nothing.
		w.tracker = w.tracker.Presume(w.tracker.Followed())
	}
	switch e := e.(type) {
	case event.StateSynced:
		if e.Known {
			w.onView(now)
		}
	case event.AgentWatched:
		w.Out.Log(effect.Info, "following the agent")
		w.Out.Add(effect.TuneForIdle{})
	case event.AgentUnlocked:
		w.tracker = w.tracker.Follow(e.Agent)
		w.enter(now, Judging)
	}
}

func (w *Watcher) onView(now time.Time) {
	view := w.Peers.View()
	id := w.tracker.Followed().ID
	i := slices.IndexFunc(view, func(p record.Peer) bool { return p.ID == id && p.Readable })
	switch {
	case w.state == Joining:
		w.join(view)
	case w.state == Following && i >= 0 && view[i].Alive:
		w.tracker = w.tracker.Follow(view[i])
	case w.state == Polling && i >= 0 && view[i].Alive && w.Peers.LocksWork():
		w.follow(view[i])
	case w.state == Polling && i >= 0:
		w.tracker = w.tracker.Presume(view[i])
		if !view[i].Alive {
			w.enter(now, Judging)
		}
	case w.state == Polling && slices.ContainsFunc(view, record.Peer.LiveAgent):
		// A build has wiped the agent's file, and the agent has made a new one.
		w.tracker = w.tracker.Presume(record.Peer{Role: record.Agent, ID: id})
		w.enter(now, Judging)
	}
}

// join decides which of the agents that are dead already are this sidecar's business.
// That comes before the sidecar is published, so no agent that counts on it is ignored.
//
// The kubelet starts containers one by one, so an agent may fail before its sidecar starts. That failure counts.
// It does not if it may be another pod's, or if this container has been restarted and has seen it before.
func (w *Watcher) join(view []record.Peer) {
	container := w.Situation().Container
	earlierRun := func(p record.Peer) bool { return p.Role == record.Sidecar && !p.Alive && p.Container == container }
	old := view
	if w.PodOwnsState && !slices.ContainsFunc(view, earlierRun) {
		old = withoutLatestFailure(view)
	}
	w.tracker = w.tracker.IgnoreDead(old)
	w.state = Searching
	w.Peers.Publish()
}

// withoutLatestFailure leaves out the agent with the latest record, if that has failed.
func withoutLatestFailure(view []record.Peer) []record.Peer {
	for i, p := range slices.Backward(view) {
		if p.Role != record.Agent {
			continue
		}
		if p.Verdict.Failed() {
			return slices.Delete(slices.Clone(view), i, i+1)
		}
		break
	}
	return view
}

// Deadline returns when Step is next needed.
func (w *Watcher) Deadline() timer.Timer {
	if w.state != Delaying {
		return timer.Never()
	}
	return timer.At(w.enteredAt.Add(w.DeleteDelay))
}

// Step goes on to the next state, as far as the view of the peers allows. It is not called after a signal.
func (w *Watcher) Step(now time.Time) {
	if w.state == Judging && w.Peers.Fresh(w.reading) {
		w.judge(now)
	}
	if w.state == Delaying || w.state == Confirming {
		w.delay(now)
	}
	if w.state == Searching {
		w.search()
	}
	if w.ActsForAgent() {
		w.Poster.Post(now, policy.Unposted(w.tracker.Followed(), false))
	}
}

func (w *Watcher) search() {
	agents := w.tracker.Agents(w.Peers.View())
	if len(agents) == 0 {
		return
	}
	if agents[0].Alive && !w.Peers.LocksWork() {
		w.state = Polling
		w.tracker = w.tracker.Presume(agents[0])
		w.Out.Log(effect.Info, "following the agent by its record, since its lock does not show in this container")
		return
	}
	w.follow(agents[0])
}

func (w *Watcher) follow(agent record.Peer) {
	w.state = Following
	w.tracker = w.tracker.Follow(agent)
	w.Out.Add(effect.WatchAgent{Agent: agent})
}

func (w *Watcher) judge(now time.Time) {
	w.Out.Log(effect.Debug, "the agent has gone: "+string(w.tracker.Verdict().Reason))
	w.failure = w.podFailure()
	if !w.failure.Cause.Failed() {
		w.searchAgain(now)
		return
	}
	w.Out.Add(effect.Log{
		Level:   effect.Warn,
		Reason:  w.failure.Cause.Reason,
		Message: fmt.Sprintf("the agent has failed, so this pod ends in %s: %s", w.DeleteDelay, w.failure.Cause.Message),
	})
	// The cause must outlive the pod, also if Jenkins deletes it first.
	w.Poster.PostAgain(now, w.failure)
	w.enter(now, Delaying)
}

func (w *Watcher) delay(now time.Time) {
	w.failure = w.podFailure()
	switch {
	case !w.failure.Cause.Failed():
		w.Out.Log(effect.Info, "a new agent has started, so the pod stays")
		w.searchAgain(now)
	case w.Deadline().Due(now):
		w.enter(now, Confirming)
	case w.state == Confirming && w.Peers.Fresh(w.reading):
		w.state = PodFailed
	}
}

func (w *Watcher) searchAgain(now time.Time) {
	w.tracker = w.tracker.Done(w.Peers.View())
	w.enter(now, Searching)
}

// podFailure returns the failure for which the policy would end the pod now, if there is one.
func (w *Watcher) podFailure() policy.Failure {
	plan := policy.Decide(w.Situation())
	if plan.Deletion != policy.Delete {
		return policy.Failure{}
	}
	return plan.Event
}
