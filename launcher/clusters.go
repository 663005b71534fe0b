package launcher

import (
	"context"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

func (s *services) removeClusters(ctx context.Context, e effect.RemoveClusters, hooksDone <-chan struct{}) {
	ctx, cancel := context.WithDeadline(ctx, e.Deadline)
	defer cancel()
	began := time.Now()
	took := func() time.Duration { return time.Since(began).Round(time.Millisecond) }
	remover := kind.Remover{
		Env:           s.env,
		Command:       s.command,
		Named:         s.settings.KindClusters,
		Account:       s.account,
		Sidecar:       s.role == record.Sidecar,
		OwnDaemonOnly: e.OwnDaemonOnly,
		AwaitHooks:    func() { <-hooksDone },
		Killed:        func(f kind.Finding) { s.logKilled(f, took()) },
		Stopped:       s.logStopped,
	}
	var removed event.ClustersRemoved
	for _, finding := range remover.Remove(ctx) {
		s.logLeft(finding)
		s.logRemoval(finding, took())
		if finding.Err != nil {
			removed.Failed = true
			continue
		}
		removed.Nodes += finding.Nodes
		// At a pod's end nobody reads the kubeconfig again.
		if s.role == record.Cleanup && !s.editKubeconfig(ctx, finding.Ours) {
			removed.Failed = true
		}
	}
	s.send(removed)
}

// editKubeconfig takes removed clusters out of the kubeconfig, and reports whether that has succeeded.
func (s *services) editKubeconfig(ctx context.Context, clusters []string) bool {
	if len(clusters) == 0 {
		return true
	}
	const hint = "correct that file; if neither kind nor kubectl is running, remove any .lock file next to it"
	errs := kind.Forget(ctx, s.env, clusters)
	for _, err := range errs {
		s.log.Warn().Hint(hint).Msg(err.Error())
	}
	return len(errs) == 0
}

func (s *services) logKilled(f kind.Finding, took time.Duration) {
	s.log.Info().Str("daemon", f.Daemon).Seconds("seconds", took).
		Msgf("killed %s of %s in %s", text.Count(f.Nodes, "node"), kind.Describe(f.Ours), took)
}

func (s *services) logStopped(daemon string, containers int, err error) {
	count := text.Count(containers, "other container")
	if err != nil {
		s.log.Warn().Str("daemon", daemon).Msgf("cannot stop %s on %s: %v", count, daemon, err)
		return
	}
	s.log.Info().Str("daemon", daemon).Int("containers", containers).Msg("stopped " + count)
}

// logLeft tells of the clusters that were not this launcher's to remove.
func (s *services) logLeft(f kind.Finding) {
	switch {
	case len(f.Left) == 0:
	case f.Unproven != "":
		const message = "leaving %s on %s, which is not proven to be this pod's: %s"
		s.log.Warn().Hint(kind.UnprovenHint).Str("pod", s.pod.Name).Str("daemon", f.Daemon).
			Int("clustersLeft", len(f.Left)).Msgf(message, kind.Describe(f.Left), f.Daemon, f.Unproven)
	default:
		s.log.Info().Str("daemon", f.Daemon).
			Msgf("leaving %s on %s: not in LAUNCHER_KIND_CLUSTERS", kind.Describe(f.Left), f.Daemon)
	}
}

func (s *services) logRemoval(f kind.Finding, took time.Duration) {
	switch {
	case f.Err != nil:
		s.log.Warn().Hint(kind.FailureHint).Str("pod", s.pod.Name).Str("daemon", f.Daemon).
			Int("clustersLeft", len(f.Ours)).Msg(f.Err.Error())
	case f.Nodes > 0:
		s.log.Info().Str("daemon", f.Daemon).Int("nodes", f.Nodes).Seconds("seconds", took).
			Msgf("removed %s with %s in %s", kind.Describe(f.Ours), text.Count(f.Nodes, "node"), took)
	}
}
