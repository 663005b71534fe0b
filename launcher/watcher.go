package launcher

import (
	"cmp"
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync/atomic"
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
	// before has the agents that were dead when the sidecar started, and seen all that it has dealt with.
	before atomic.Pointer[map[string]bool]
	seen   map[string]bool
	// latest is the agent's record, kept for when its file is gone.
	latest atomic.Pointer[podstate.Record]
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
	// This look comes before the sidecar shows itself, so no agent that counts on it is ignored.
	w.seen = map[string]bool{}
	for _, p := range w.store.Peers() {
		w.seen[p.ID] = !p.Alive
	}
	w.before.Store(new(maps.Clone(w.seen)))
	for w.settings.StateDir != "" {
		agent, found := w.nextAgent(ctx)
		if !found {
			return
		}
		w.latest.Store(&agent.Record)
		debug.FreeOSMemory() // from here on it only waits
		end := w.judge(w.store.Await(agent, func() { w.log.Info().Msg("following the agent") }))
		w.log.Debug().Msg("the agent has gone: " + string(end.cause.Reason))
		if end.due() && w.linger(ctx, end) {
			abandoned <- end
			return
		}
	}
}

func (w *watcher) nextAgent(ctx context.Context) (podstate.Peer, bool) {
	pauses := retry.Backoff(firstLook, lastLook)
	for {
		// The work directory may appear later, and is not a sidecar's to create.
		if err := w.member.Join(); err != nil {
			w.log.Debug().Msgf("working alone: %v", err)
		}
		peers := w.store.Peers()
		if i := slices.IndexFunc(peers, w.newAgent); i >= 0 {
			w.seen[peers[i].ID] = true
			return peers[i], true
		}
		if !sleep(ctx, pauses.NextBackOff()) {
			return podstate.Peer{}, false
		}
	}
}

func (w *watcher) newAgent(p podstate.Peer) bool {
	return p.Role == podstate.Agent && !w.seen[p.ID]
}

// judge reads a dead agent's record. One that is lost or damaged proves nothing.
func (w *watcher) judge(agent podstate.Peer) ending {
	if !agent.Readable || agent.Alive {
		return ending{}
	}
	return ending{
		cause: w.log.Redact(cmp.Or(agent.Verdict, explain.Vanished(agent.MemoryLimit))),
		id:    agent.ID, policy: w.follow(nil, agent.Record).SelfDelete,
	}
}

// linger leaves the pod to Jenkins for the delete delay. It reports whether
// that has passed with no signal and no other agent.
func (w *watcher) linger(ctx context.Context, end ending) bool {
	replaced := func() bool {
		return slices.ContainsFunc(w.store.Peers(), func(p podstate.Peer) bool { return liveAgent(p) || w.newAgent(p) })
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

// overtaken returns a failure that the sidecar's own end has come ahead of, if there is one.
func (w *watcher) overtaken() ending {
	peers, before := w.others(), w.before.Load()
	for _, p := range peers {
		if end := w.judge(p); before != nil && !(*before)[p.ID] && p.Role == podstate.Agent && end.due() && !slices.ContainsFunc(peers, liveAgent) {
			return end
		}
	}
	return ending{}
}

// choices returns the settings that hold for this sidecar now.
func (w *watcher) choices(peers []podstate.Peer) podstate.Record {
	return w.follow(peers, *cmp.Or(w.latest.Load(), &podstate.Record{}))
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

// follow fills what the user has not set from a live agent, else from the last known one.
func (l *launcher) follow(peers []podstate.Peer, agent podstate.Record) podstate.Record {
	if i := slices.IndexFunc(peers, func(p podstate.Peer) bool { return p.Readable && liveAgent(p) }); i >= 0 {
		agent = peers[i].Record
	} else if i := slices.IndexFunc(peers, func(p podstate.Peer) bool { return p.Role == podstate.Agent }); i >= 0 && agent.KindCleanup == "" {
		agent = peers[i].Record
	}
	own := l.ownChoices()
	return podstate.Record{
		SelfDelete:  cmp.Or(own.SelfDelete, agent.SelfDelete, l.settings.SelfDelete),
		KindCleanup: cmp.Or(own.KindCleanup, agent.KindCleanup, l.settings.KindCleanup),
	}
}
