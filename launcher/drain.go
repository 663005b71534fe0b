package launcher

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

// drainPoll is how often the launchers look at each other during a drain.
const drainPoll = 50 * time.Millisecond

// asker finds out why SIGTERM has come: from the API server, or from a launcher that has just asked it.
type asker struct {
	*launcher
	// client is nil without a token.
	client *kube.Client
	asked  time.Time
	warned bool
}

func (l *launcher) newAsker() *asker {
	client, _ := l.account.Client()
	return &asker{launcher: l, client: client}
}

// look returns the pod's other launchers. A build may wipe this one's file, and a drain cannot wait long for it.
func (a *asker) look() []record.Peer {
	if a.settings.StateDir != "" {
		_ = withTimeout(policy.StateIO, a.member.Join) // the first attempt has told of any failure
	}
	return a.peers()
}

// answers returns the peers' answers. With ask, it adds one of its own unless one of theirs is recent.
func (a *asker) answers(ctx context.Context, peers []record.Peer, ask bool) (all []record.DeletionStatus) {
	for _, p := range peers {
		if p.Deletion.Status != "" {
			all, ask = append(all, p.Deletion), ask && time.Since(p.Deletion.AskedAt).Abs() >= policy.AskInterval
		}
	}
	if !ask || a.client == nil || time.Since(a.asked) < policy.AskInterval {
		return all
	}
	a.asked = time.Now()
	request, cancel := context.WithTimeout(ctx, policy.AskTimeout)
	defer cancel()
	answer, pod, err := a.client.WhySignalled(request)
	if err != nil {
		if !a.warned && ctx.Err() == nil {
			a.log.Info().Msgf("cannot ask the API server why SIGTERM has come, so LAUNCHER_DRAIN_TIMEOUT holds: %v", err)
		}
		a.warned = true
		return all
	}
	a.summary.sawPod(pod)
	a.member.Update(func(r *record.Record) { r.Deletion = answer })
	return append(all, answer)
}

// keepAsking passes on the answers that the pod's launchers get, until ctx ends.
func (l *launcher) keepAsking(ctx context.Context, tell func(record.DeletionStatus)) {
	var told []record.DeletionStatus
	for a := l.newAsker(); ctx.Err() == nil; retry.Sleep(ctx, drainPoll) {
		answers := a.answers(ctx, a.look(), true)
		for _, answer := range answers {
			if !slices.ContainsFunc(told, func(old record.DeletionStatus) bool { return old.AskedAt.Equal(answer.AskedAt) }) {
				tell(answer)
			}
		}
		told = answers
	}
}

// drainWithAgent keeps a sidecar, and its command, alive after a signal for as long as the agent drains.
func (l *launcher) drainWithAgent(end *ending, exited <-chan struct{}) {
	if l.init.Signal() != syscall.SIGTERM || l.visitor {
		return
	}
	drain := policy.NewSidecarDrain(time.Now(), *l.tracker.Load())
	defer func() { end.drain = drain.Drain }()
	var a *asker
	for peers, told := l.peers(), false; ; peers = a.look() {
		for _, p := range peers {
			drain.Take(p.Deletion)
		}
		goOn, ask := drain.Look(time.Now(), peers)
		if !goOn {
			break
		}
		if a == nil {
			a = l.newAsker()
		}
		if !told && time.Since(drain.Signalled) >= policy.AskTimeout {
			told = true
			l.log.Info().Msg("draining: waiting for the agent's build")
		}
		answers := a.answers(context.Background(), peers, ask)
		for _, answer := range answers {
			drain.Take(answer)
		}
		pause := drainPoll
		if drain.Answer.Status != record.Terminating && time.Since(drain.Signalled) < policy.AskTimeout { // most signals start no drain
			pause = peerPoll
		}
		select {
		case <-time.After(pause):
		case <-exited:
			end.cause.Message = end.commandExited() + " during the drain"
			return
		case <-l.init.Interrupted():
			return
		}
	}
	if drain.Finished() {
		end.cause = cause.Cause{Reason: cause.Finished, Message: "the agent's build has finished"}
	}
}
