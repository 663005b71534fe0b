package launcher

import (
	"context"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// removeClusters runs beside the hooks, and reports whether it has succeeded.
func (s *shutdown) removeClusters(parent context.Context, hooksEnded <-chan struct{}) bool {
	forHooks, cancel := context.WithDeadline(parent, s.budget.Cleanup())
	defer cancel()
	awaitHooks := func() {
		if <-hooksEnded; s.role != policy.Cleanup {
			s.awaitPeers(forHooks, record.HooksDone)
		}
	}
	deadline := s.budget.Cleanup()
	plan := s.plan(nil)
	switch plan.Clusters {
	case setting.KindOff:
		return true
	case setting.KindAfterHooks:
		awaitHooks()
		if plan = s.plan(nil); plan.Clusters == setting.KindOff { // a new agent may have started
			return true
		}
		deadline = s.budget.LateRemoval()
	}

	began := time.Now()
	took := func() time.Duration { return time.Since(began).Round(time.Millisecond) }
	remover := kind.Remover{
		Env: s.env, Command: s.command, Named: s.settings.KindClusters, Account: s.account,
		Sidecar: s.role == policy.Sidecar, OwnDaemonOnly: plan.OwnDaemonOnly, AwaitHooks: awaitHooks, Stopped: s.logStopped,
		Killed: func(f kind.Finding) {
			s.log.Info().Str("daemon", f.Daemon).Seconds("seconds", took()).Msgf("killed %s of %s in %s", text.Count(f.Nodes, "node"), kind.Describe(f.Ours), took())
		},
	}
	if remover.Sidecar {
		deadline = s.budget.LateRemoval()
	}
	ctx, cancel := context.WithDeadline(parent, deadline)
	defer cancel()
	ok := true
	for _, f := range remover.Remove(ctx) {
		s.logRemoval(f, took())
		ok = f.Err == nil && s.forget(ctx, f.Ours) && ok
	}
	return ok
}

// forget takes removed clusters out of the kubeconfig. At a pod's end nobody reads that again.
func (s *shutdown) forget(ctx context.Context, clusters []string) bool {
	if s.role != policy.Cleanup || len(clusters) == 0 {
		return true
	}
	errs := kind.Forget(ctx, s.env, clusters)
	for _, err := range errs {
		s.log.Warn().Hint("correct that file; if neither kind nor kubectl is running, remove any .lock file beside it").Msg(err.Error())
	}
	return len(errs) == 0
}

func (s *shutdown) logStopped(daemon string, containers int, err error) {
	if count := text.Count(containers, "other container"); err != nil {
		s.log.Warn().Str("daemon", daemon).Msgf("cannot stop %s on %s: %v", count, daemon, err)
	} else {
		s.log.Info().Str("daemon", daemon).Int("containers", containers).Msg("stopped " + count)
	}
}

func (s *shutdown) logRemoval(f kind.Finding, took time.Duration) {
	switch {
	case len(f.Left) == 0:
	case f.Unproven != "":
		s.log.Warn().Hint(kind.UnprovenHint).Str("pod", s.account.Pod().Name).Str("daemon", f.Daemon).Int("clustersLeft", len(f.Left)).Msgf("leaving %s on %s, which is not proven to be this pod's: %s", kind.Describe(f.Left), f.Daemon, f.Unproven)
	default:
		s.log.Info().Str("daemon", f.Daemon).Msgf("leaving %s on %s: not in LAUNCHER_KIND_CLUSTERS", kind.Describe(f.Left), f.Daemon)
	}
	if f.Err != nil {
		s.log.Warn().Hint(kind.FailureHint).Str("pod", s.account.Pod().Name).Str("daemon", f.Daemon).Int("clustersLeft", len(f.Ours)).Msg(f.Err.Error())
	} else if f.Nodes > 0 {
		s.summary.nodesRemoved.Add(int64(f.Nodes))
		s.log.Info().Str("daemon", f.Daemon).Int("nodes", f.Nodes).Seconds("seconds", took).
			Msgf("removed %s with %s in %s", kind.Describe(f.Ours), text.Count(f.Nodes, "node"), took)
	}
}
