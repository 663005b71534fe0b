package launcher

import (
	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
)

func (s *services) writeLog(e effect.Log) {
	level, _ := zerolog.ParseLevel(string(e.Level)) // the names are zerolog's own
	entry := s.log.At(level).Reason(e.Reason).Hint(e.Hint).Str("pod", e.Pod).Str("agent", e.Agent)
	for _, number := range e.Numbers {
		entry.Int(number.Key, int(number.Value))
	}
	entry.Msg(e.Message)
}

// logSummary leaves out the fields that are not known.
func (s *services) logSummary(end cause.Cause, summary *effect.Summary) {
	entry := s.log.Info().Reason(end.Reason)
	entry.Int("exitCode", end.ExitCode())
	entry.Str("version", Version)
	entry.Str("pod", s.pod.Name)
	entry.Str("namespace", s.pod.Namespace)
	entry.Str("agent", summary.Agent)
	entry.Str("buildUrl", summary.BuildURL)
	if summary.UntilConnected != nil {
		entry.Seconds("connectSeconds", *summary.UntilConnected)
		entry.Seconds("connectedSeconds", summary.Connected)
	}
	if summary.Drain != nil {
		entry.Seconds("drainSeconds", *summary.Drain)
	}
	entry.Seconds("shutdownSeconds", summary.Shutdown)
	entry.Int("attempts", summary.Attempts)
	entry.Int("reconnects", summary.Reconnects)
	entry.Int("restarts", summary.Restarts)
	entry.Str("lastFailure", string(summary.LastFailure))
	if summary.OOMKills != nil {
		entry.Int("oomKills", int(*summary.OOMKills))
	}
	entry.Int("hooksFailed", summary.HooksFailed)
	entry.Int("nodesRemoved", summary.NodesRemoved)
	entry.Fields("summary")
}
