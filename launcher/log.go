package launcher

import (
	"strings"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
)

func (s *services) writeLog(e effect.Log) {
	level, _ := zerolog.ParseLevel(string(e.Level)) // the names are zerolog's own
	entry := s.log.At(level).Reason(e.Reason).Hint(e.Hint).Str("pod", e.Pod).Str("agent", e.Agent)
	entry.Str("incident", e.Incident).Str("container", e.Container)
	for _, number := range e.Numbers {
		entry.Int(number.Key, int(number.Value))
	}
	entry.Msg(e.Message)
}

// repeatedIncidents fit into the 30 lines that Jenkins shows of a log, with the summary and the cause.
const repeatedIncidents = 20

// logSummary repeats the incidents first. It leaves out the fields that are not known.
func (s *services) logSummary(end cause.Cause, summary *effect.Summary) {
	pod := report.Of(summary.Records)
	for _, incident := range pod.Incidents[:min(len(pod.Incidents), repeatedIncidents)] {
		s.writeLog(report.Log(incident, s.pod.Name))
	}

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
	s.addReport(entry, pod)
	entry.Fields("summary")
}

// addReport adds the two lists. A text log has them in short.
func (s *services) addReport(entry *logging.Entry, pod report.Report) {
	var containers, incidents []string
	for i, container := range pod.Containers {
		pod.Containers[i].Name = s.log.Clean(container.Name)
		containers = append(containers, container.String())
	}
	for i, incident := range pod.Incidents {
		pod.Incidents[i].Container = s.log.Clean(incident.Container)
		pod.Incidents[i].Message = s.log.Clean(incident.Message)
		incidents = append(incidents, string(incident.Kind)+" in "+report.Subject(incident.Container))
	}
	logging.List(entry, "containers", pod.Containers, strings.Join(containers, "; "))
	logging.List(entry, "incidents", pod.Incidents, strings.Join(incidents, "; "))
}
