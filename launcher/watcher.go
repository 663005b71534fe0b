package launcher

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

// A sidecar looks for the agent at these intervals until it has found it. It
// uses no inotify watch, since nested clusters use up the node's.
const (
	firstLook = 50 * time.Millisecond
	lastLook  = 2 * time.Second
	// During the delete delay it looks for a new agent this often.
	successorLook = 250 * time.Millisecond
)

// watcher follows the pod's agent on behalf of a sidecar.
type watcher struct {
	*launcher

	mu sync.Mutex
	// settled has the agents that are no longer the sidecar's business. It is nil before the first look.
	settled map[string]bool
	// followed is the latest agent, as it was when the sidecar found it.
	followed podstate.Peer
}

// ending is what ends a sidecar. id and policy are set for an agent's failure.
type ending struct {
	cause  cause.Cause
	id     string
	policy config.SelfDelete
}

// due reports whether the ending calls for step 4.
func (e ending) due() bool {
	return e.cause.Failed() && e.policy != config.DeleteNever
}

// watch sends an ending when the agent has failed, and nothing has come of it.
func (w *watcher) watch(ctx context.Context, abandoned chan<- ending) {
	// This comes before the sidecar shows itself, so no agent that counts on it is ignored.
	w.settleDead(w.store.Peers())
	for {
		agent, found := w.nextAgent(ctx)
		if !found {
			return
		}
		debug.FreeOSMemory() // from here on it only waits
		agent = w.store.Await(agent, func() { w.log.Info().Msg("following the agent") })
		end := w.judge(agent)
		if !end.due() { // nor do failures from before its end count any more
			w.settleDead(w.store.Peers())
		}
		w.log.Debug().Msg("the agent has gone: " + string(end.cause.Reason))
		if end.due() && w.linger(ctx, end) {
			abandoned <- end
			return
		}
		if ctx.Err() != nil {
			return // what is left open is for overtaken
		}
		w.settleDead([]podstate.Peer{{ID: agent.ID}})
	}
}

func (w *watcher) settleDead(peers []podstate.Peer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.settled == nil {
		w.settled = map[string]bool{}
	}
	for _, p := range peers {
		w.settled[p.ID] = w.settled[p.ID] || !p.Alive
	}
}

// open returns the agents that are still the sidecar's business, live ones first.
func (w *watcher) open(peers []podstate.Peer) (agents []podstate.Peer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, alive := range []bool{true, false} {
		for _, p := range peers {
			if p.Role == podstate.Agent && p.Alive == alive && (alive || w.settled != nil) && !w.settled[p.ID] {
				agents = append(agents, p)
			}
		}
	}
	return agents
}

func (w *watcher) nextAgent(ctx context.Context) (podstate.Peer, bool) {
	pauses := retry.Backoff(firstLook, lastLook)
	for {
		// The work directory may appear later, and is not a sidecar's to create.
		if err := w.member.Join(); err != nil {
			w.log.Debug().Msgf("working alone: %v", err)
		}
		if agents := w.open(w.store.Peers()); len(agents) > 0 {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.followed = agents[0]
			return agents[0], true
		}
		if !sleep(ctx, pauses.NextBackOff()) {
			return podstate.Peer{}, false
		}
	}
}

func (w *watcher) lastFollowed() podstate.Peer {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.followed
}

// judge reads a dead agent's record. One that is lost or damaged proves nothing.
// Nor does a lock that was never seen held: on some volumes, locks do not cross containers.
func (w *watcher) judge(agent podstate.Peer) ending {
	if !agent.Readable || agent.Alive {
		return ending{}
	}
	c := agent.Verdict
	if followed := w.lastFollowed(); c.Reason == "" && followed.ID == agent.ID && followed.Alive {
		c = explain.Vanished(agent.MemoryLimit)
	}
	return ending{cause: w.log.Redact(c), id: agent.ID, policy: w.follow(nil, agent).SelfDelete}
}

// linger leaves the pod to Jenkins for the delete delay. It reports whether
// that has passed with no signal and no other agent.
func (w *watcher) linger(ctx context.Context, end ending) bool {
	replaced := func() bool {
		return slices.ContainsFunc(w.open(w.store.Peers()), func(p podstate.Peer) bool { return p.ID != end.id })
	}
	if ctx.Err() != nil || replaced() {
		return false
	}
	delay := time.Duration(w.settings.DeleteDelay)
	deadline := time.Now().Add(delay)
	w.log.Warn().Str("reason", string(end.cause.Reason)).Msgf("the agent has failed, so this pod ends in %s: %s", delay, end.cause.Message)
	// The cause must outlive the pod, also if Jenkins deletes it first.
	if client, err := w.account.Client(); err == nil {
		_ = client.Report(ctx, end.id, end.cause) // step 4 tries again, and tells of a failure
	}
	for !replaced() {
		if !time.Now().Before(deadline) {
			return true
		}
		if !sleep(ctx, min(successorLook, time.Until(deadline))) {
			return false
		}
	}
	w.log.Info().Msg("a new agent has started, so the pod stays")
	return false
}

// overtaken returns a failure that the sidecar's own end has come ahead of, if
// every agent that is still its business has failed.
func (w *watcher) overtaken() (end ending) {
	for _, agent := range w.open(w.others()) {
		if end = w.judge(agent); !end.due() {
			return ending{}
		}
	}
	return end
}

// ownChoices has those of a sidecar's settings that the user has set.
func (l *launcher) ownChoices() (own podstate.Record) {
	if l.settings.Given("LAUNCHER_SELF_DELETE") {
		own.SelfDelete = l.settings.SelfDelete
	}
	if l.settings.Given("LAUNCHER_KIND_CLEANUP") {
		own.KindCleanup = l.settings.KindCleanup
	}
	return own
}

// follow fills what the user has not set from a live agent, else from the known one, else from any of peers.
func (l *launcher) follow(peers []podstate.Peer, known podstate.Peer) podstate.Record {
	for _, p := range peers {
		if p.Role == podstate.Agent && p.Readable && (p.Alive || !known.Readable) {
			known = p
		}
	}
	own := l.ownChoices()
	return podstate.Record{
		SelfDelete:  cmp.Or(own.SelfDelete, known.SelfDelete, l.settings.SelfDelete),
		KindCleanup: cmp.Or(own.KindCleanup, known.KindCleanup, l.settings.KindCleanup),
	}
}
