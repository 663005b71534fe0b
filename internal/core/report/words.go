package report

import (
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Size writes bytes as a pod template would: 512Mi, or 1.7Gi.
func Size(bytes int64) string {
	if bytes < 1<<30 {
		return fmt.Sprintf("%dMi", (bytes+1<<19)>>20)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(bytes)/(1<<30)), ".0") + "Gi"
}

// Subject names a container in a message.
func Subject(container string) string {
	if container == "" {
		return "a container of this pod"
	}
	return "container " + container
}

// Largest is the end of a message that names the largest processes. It is empty if none is known.
// The verb is "is" or "was".
func Largest(verb string, processes []record.Process) string {
	var words strings.Builder
	for i, p := range processes[:min(len(processes), 3)] {
		before := []string{"; the largest process " + verb, "; then", "; then"}[i]
		fmt.Fprintf(&words, "%s %s, %s", before, text.Line(p.Name, 80), Size(p.Memory))
	}
	return words.String()
}

// Hint says what to change after an incident.
func Hint(kind record.IncidentKind) string {
	const moreMemory = "raise resources.limits.memory of that container, or make its largest process use less, " +
		"for Java with -Xmx"
	switch kind {
	case record.MemoryNearLimit:
		return "the kernel kills a process at the limit; " + moreMemory
	case record.OOMKill:
		return moreMemory + "; if the container has no limit, raise resources.requests.memory"
	case record.ContainerKilled:
		return "that is nearly always an OOM kill; " + moreMemory
	case record.PidsLimit:
		return "run fewer processes and threads at once, or raise the kubelet's podPidsLimit"
	case record.DiskFull:
		return "give the pod template a larger workspaceVolume, or remove files during the build"
	case record.WorkspaceNotWritable:
		return "give all containers the same user, with securityContext.runAsUser of the pod"
	case record.MTUMismatch:
		return "add --mtu to the arguments of the daemon's container"
	}
	return ""
}

// Log returns the log record of an incident.
func Log(i record.Incident, pod string) effect.Log {
	return effect.Log{
		Level:     effect.Warn,
		Message:   string(i.Kind) + ": " + i.Message,
		Hint:      Hint(i.Kind),
		Pod:       pod,
		Incident:  string(i.Kind),
		Container: i.Container,
	}
}
