package launcher

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
)

// Version is the launcher's version, as the summary gives it.
var Version = "dev"

// summary is what an agent tells of its life, so that a fleet can be counted.
type summary struct {
	began time.Time
	agent string
	stats supervise.Stats
	// connectedAt is zero unless the agent is connected.
	firstConnectedAt, connectedAt time.Time
	connected                     time.Duration
	drainedFrom                   time.Time
	buildURL                      atomic.Pointer[string]
	hooksFailed, nodesRemoved     atomic.Int64
}

// sawPod takes what an answer of the API server shows. pod may be nil.
func (s *summary) sawPod(pod *policy.Pod) {
	if pod != nil {
		s.buildURL.Store(new(pod.Metadata.Annotations["buildUrl"]))
	}
}

func (s *summary) up() {
	s.connectedAt = time.Now()
	s.firstConnectedAt = cmp.Or(s.firstConnectedAt, s.connectedAt)
}

func (s *summary) down() {
	if !s.connectedAt.IsZero() {
		s.connected, s.connectedAt = s.connected+time.Since(s.connectedAt), time.Time{}
	}
}

// logSummary leaves out the fields that are not known.
func (s *shutdown) logSummary() {
	sum, pod := &s.summary, withTimeout(policy.StateIO, s.account.Pod)
	entry := s.log.Info().Reason(s.cause.Reason).Int("exitCode", s.cause.ExitCode()).Str("version", Version).
		Str("pod", pod.Name).Str("namespace", pod.Namespace).Str("agent", sum.agent)
	if url := sum.buildURL.Load(); url != nil {
		entry.Str("buildUrl", *url)
	}
	if !sum.firstConnectedAt.IsZero() {
		entry.Seconds("connectSeconds", sum.firstConnectedAt.Sub(sum.began)).Seconds("connectedSeconds", sum.connected)
	}
	if !sum.drainedFrom.IsZero() {
		entry.Seconds("drainSeconds", s.budget.Start.Sub(sum.drainedFrom))
	}
	entry.Seconds("shutdownSeconds", time.Since(s.budget.Start)).
		Int("attempts", sum.stats.Attempts).Int("reconnects", max(sum.stats.Connections-1, 0)).Int("restarts", sum.stats.Restarts)
	if s.standing.Failed() {
		entry.Str("lastFailure", string(s.standing.Reason))
	}
	if memory := s.checkMemory(); memory.Counted {
		entry.Int("oomKills", int(memory.OOMKills))
	}
	entry.Int("hooksFailed", int(sum.hooksFailed.Load())).Int("nodesRemoved", int(sum.nodesRemoved.Load())).Fields("summary")
}
