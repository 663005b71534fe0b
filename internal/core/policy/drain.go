package policy

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

const (
	// AskTimeout is the time that the API server has to say why a signal came.
	AskTimeout = 500 * time.Millisecond
	// AskInterval is the time between two questions. A forced deletion sends no second signal.
	AskInterval = time.Second

	// A sidecar leaves the agent this long to get its own signal, before it asks on its own account.
	agentSignalWait = 250 * time.Millisecond
	// rewriteLimit is how long a state file that a build has wiped may stay away.
	rewriteLimit = 10 * time.Second
)

// Drain is the time between a SIGTERM and the shutdown. All its times are on the wall clock, as the kubelet's are.
type Drain struct {
	Signalled time.Time
	// Timeout and Shutdown are the settings.
	Timeout, Shutdown time.Duration
	// Answer is the latest that counts.
	Answer record.DeletionStatus
	// PodDeadline is when the kubelet sends SIGKILL, or zero if that is not known.
	PodDeadline time.Time
}

// Take takes an answer that any launcher of the pod has had.
func (d *Drain) Take(a record.DeletionStatus) {
	// A deletion is for good, but the kubelet's own stop of another container says nothing of a later signal.
	stale := a.Status == record.NotTerminating && a.AskedAt.Before(d.Signalled.Add(-AskInterval))
	if a.Status == "" || stale || d.Answer.Status == record.Gone || a.Status != record.Gone && a.AskedAt.Before(d.Answer.AskedAt) {
		return
	}
	if d.Answer = a; a.Status == record.Terminating {
		// The API server's clock may be ahead of the node's.
		d.PodDeadline = slices.MinFunc([]time.Time{a.Deadline, d.Signalled.Add(a.Grace)}, time.Time.Compare)
	}
}

// KilledAt returns when the kubelet sends SIGKILL, or zero. A deletion that is forced from the start leaves leastGrace.
func (d Drain) KilledAt() time.Time {
	if d.PodDeadline.IsZero() && d.Answer.Status == record.Gone && d.Answer.AskedAt.Sub(d.Signalled) < AskInterval {
		return d.Signalled.Add(leastGrace)
	}
	return d.PodDeadline
}

// Ends returns when the shutdown begins, and why.
func (d Drain) Ends() (at time.Time, why string) {
	at = d.Signalled.Add(d.Timeout)
	switch last := d.PodDeadline.Add(-d.Shutdown); {
	case d.Answer.Status == record.Gone:
		return d.Signalled, "the pod's deletion is forced"
	case d.Answer.Status == record.NotTerminating:
		return d.Signalled, "the pod is not being deleted, so the kubelet is stopping this container"
	case !d.PodDeadline.IsZero() && last.Before(at):
		return last, "the pod's grace period leaves only LAUNCHER_SHUTDOWN_TIMEOUT"
	}
	return at, "LAUNCHER_DRAIN_TIMEOUT has passed"
}

// SidecarDrain is a sidecar's part in a drain: it lasts as long as the agent's.
type SidecarDrain struct {
	Drain
	// agent is the one that it drains with, as last seen at seenAt.
	agent  record.Peer
	seenAt time.Time
}

// NewSidecarDrain begins with the agent that the sidecar has followed, whose file may be wiped just now.
func NewSidecarDrain(now time.Time, t Tracker) *SidecarDrain {
	return &SidecarDrain{Drain: Drain{Signalled: now}, agent: t.followed, seenAt: now}
}

// Look takes the pod's launchers as they are now. It says whether the drain goes on, and whether to ask the API server.
func (d *SidecarDrain) Look(now time.Time, peers []record.Peer) (goOn, ask bool) {
	drains := func(p record.Peer) bool {
		return p.Role == record.Agent && p.Working() && p.DrainTimeout > 0 && (p.Draining || p.Link == record.Connected && !p.Dismissed)
	}
	same := func(p record.Peer) bool { return p.Readable && record.SameLauncher(p.ID, d.agent.ID) }
	if i := slices.IndexFunc(peers, drains); i >= 0 {
		d.agent, d.seenAt = peers[i], now
	} else if i := slices.IndexFunc(peers, same); i >= 0 {
		d.agent = peers[i]
		return false, false
	} else if !d.agent.Working() || now.Sub(d.seenAt) > rewriteLimit {
		return false, false
	}
	if d.Timeout, d.Shutdown = d.agent.DrainTimeout, d.agent.ShutdownTimeout; d.agent.Draining { // its signal may have come later, and it keeps that limit itself
		d.Timeout += now.Sub(d.Signalled)
	}
	ends, _ := d.Ends()
	return now.Before(ends), d.agent.Draining || now.Sub(d.Signalled) >= agentSignalWait
}

// Finished reports whether the build has finished during the drain.
func (d *SidecarDrain) Finished() bool {
	return d.agent.Draining && d.agent.Verdict.Reason == cause.Finished
}
