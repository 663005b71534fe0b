package loop

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
)

// observe takes the events from which the pod's report is made. No decision depends on what happens here.
func (l *Loop) observe(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.Sampled:
		l.usage.OnSampled(now, e)
		// Jenkins copies the agent's log when a container dies. By then it must have that container's incident.
		if l.config.Role == record.Agent && slices.ContainsFunc(l.peers.View(), mayBeKilled) {
			l.peers.Refresh()
		}
	case event.ProcessesListed:
		l.usage.OnProcessesListed(now, e)
	case event.StateSynced:
		if e.Known && l.reports() {
			l.incidents.OnPeers(now, l.peers.View())
			l.checkWorkspace(now)
		}
	default:
		return
	}
	if l.reports() {
		l.incidents.PostEvents(now, l.peers.ID())
	}
}

// mayBeKilled reports whether a peer is a sidecar that is near its memory limit.
func mayBeKilled(p record.Peer) bool {
	return p.Role == record.Sidecar && p.Alive && usage.NearLimit(p.Usage.Memory, p.MemoryLimit)
}

// reports says whether this launcher speaks for its container. One that a build has started does not.
func (l *Loop) reports() bool {
	return l.state != locating && l.config.Role != record.Cleanup && !l.notEntrypoint
}

// checkWorkspace finds out once whether sh steps can run in this container. They run in those without a command.
func (l *Loop) checkWorkspace(now time.Time) {
	if l.config.Sidecar.StepUser == nil || l.config.Sidecar.HasCommand {
		return
	}
	raised := func(i record.Incident) bool { return i.Kind == record.WorkspaceNotWritable }
	user := *l.config.Sidecar.StepUser
	for _, p := range l.peers.View() {
		if !p.LiveAgent() || p.Workspace == nil || slices.ContainsFunc(l.incidents.Own(), raised) {
			continue
		}
		if !user.CanWrite(*p.Workspace) {
			message := usage.DescribeNotWritable(l.config.Container, user, *p.Workspace)
			l.incidents.Raise(now, record.WorkspaceNotWritable, message)
		}
	}
}
