package launcher

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// A sidecar looks for the agent at these intervals until it has found it. It
// uses no inotify watch, since nested clusters use up the node's.
const (
	firstPoll = 50 * time.Millisecond
	lastPoll  = 2 * time.Second
	// During the delete delay it looks for a new agent this often.
	successorPoll = 250 * time.Millisecond
	// It looks at an agent without a token this often, and more often if that may drain.
	lendPoll, drainLendPoll = time.Second, 250 * time.Millisecond
)

// watchAgents follows the pod's agents on behalf of a sidecar. It returns an
// agent's failure once the delete delay has passed, or nothing when ctx ends.
func (l *launcher) watchAgents(ctx context.Context) cause.Cause {
	// This comes before the sidecar joins, so no agent that counts on it is ignored.
	l.track(l.tracker.Load().IgnoreDead(l.store.Peers()))
	go l.keepHouse(l.member.Join)
	for {
		agent, found := l.nextAgent(ctx)
		if !found {
			return cause.Cause{}
		}
		l.track(l.tracker.Load().Follow(agent))
		debug.FreeOSMemory() // from here on it only waits
		agent = l.follow(ctx, agent)
		l.track(l.tracker.Load().Follow(agent))

		failure, peers := l.agentFailure()
		l.log.Debug().Msg("the agent has gone: " + string(l.tracker.Load().Verdict().Reason))
		if failure.Cause.Failed() {
			if failure, peers = l.awaitDeleteDelay(ctx, failure); failure.Cause.Failed() {
				return failure.Cause // if ctx has ended, the shutdown finds it again
			}
		}
		l.track(l.tracker.Load().Done(peers))
	}
}

// follow waits for an agent's death. Meanwhile it lends its token to an agent that has none.
func (l *launcher) follow(ctx context.Context, agent record.Peer) record.Peer {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return l.store.Await(agent, func(read func() record.Peer) {
		l.log.Info().Msg("following the agent")
		if l.hasToken() {
			go l.lendToken(ctx, read)
		}
	})
}

func (l *launcher) lendToken(ctx context.Context, read func() record.Peer) {
	asker := l.newAsker()
	for agent := read(); !agent.HasToken; agent = read() {
		if failure := policy.Unposted(agent, false); failure.Cause.Failed() {
			l.postEvent(failure, false)
		}
		if agent.Draining && agent.Working() { // this container's own signal may come much later
			asker.answers(ctx, asker.look(), true)
		}
		pause := lendPoll
		if agent.DrainTimeout > 0 {
			pause = drainLendPoll
		}
		if !retry.Sleep(ctx, pause) {
			return
		}
	}
}

func (l *launcher) track(t policy.Tracker) {
	l.tracker.Store(&t)
}

func (l *launcher) nextAgent(ctx context.Context) (record.Peer, bool) {
	for pauses := retry.Backoff(firstPoll, lastPoll); ctx.Err() == nil; retry.Sleep(ctx, pauses.NextBackOff()) {
		// The work directory may appear later, and is not a sidecar's to create.
		if err := l.member.Join(); err != nil {
			l.logAlone(err.Error())
			l.log.Debug().Msg("still working alone")
		} else if l.container() != "" && !proc.OnVolume(l.settings.StateDir, proc.Mounts()) {
			l.logAlone(l.settings.StateDir + " is not on a volume")
		}
		if agents := l.tracker.Load().Agents(l.store.Peers()); len(agents) > 0 {
			return agents[0], true
		}
	}
	return record.Peer{}, false
}

// logAlone says once that a sidecar cannot see the agent.
func (l *launcher) logAlone(why string) {
	l.alone.Do(func() {
		l.log.Info().Hint("to follow the agent, it needs LAUNCHER_STATE_DIR on a volume that both mount").Msg("this sidecar works alone: " + why)
	})
}

// agentFailure returns the failure for which the policy would end the pod now, and the peers that it saw.
func (l *launcher) agentFailure() (policy.Failure, []record.Peer) {
	situation := l.situation(cause.Cause{})
	situation.Peers = l.member.Others()
	plan := policy.Decide(situation)
	if plan.Deletion != policy.Delete {
		return policy.Failure{}, situation.Peers
	}
	failure := plan.Event
	failure.Cause = l.log.Redact(failure.Cause)
	return failure, situation.Peers
}

// awaitDeleteDelay leaves the pod to Jenkins for a while. It returns the failure that still stands then.
func (l *launcher) awaitDeleteDelay(ctx context.Context, failure policy.Failure) (_ policy.Failure, peers []record.Peer) {
	if ctx.Err() != nil {
		return failure, nil
	}
	delay := time.Duration(l.settings.DeleteDelay)
	deadline := time.Now().Add(delay)
	l.log.Warn().Reason(failure.Cause.Reason).Msgf("the agent has failed, so this pod ends in %s: %s", delay, failure.Cause.Message)
	// The cause must outlive the pod, also if Jenkins deletes it first.
	l.postEvent(failure, true)
	for {
		if failure, peers = l.agentFailure(); !failure.Cause.Failed() {
			l.log.Info().Msg("a new agent has started, so the pod stays")
			return failure, peers
		}
		if !time.Now().Before(deadline) || !retry.Sleep(ctx, min(successorPoll, time.Until(deadline))) {
			return failure, peers
		}
	}
}
