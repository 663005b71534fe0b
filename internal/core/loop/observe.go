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
		// The agent's log must have a sidecar's incident before Jenkins copies it.
		if l.config.Role == record.Agent && slices.ContainsFunc(l.peers.View(), isLiveSidecar) {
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

func isLiveSidecar(p record.Peer) bool {
	return p.Role == record.Sidecar && p.Alive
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
