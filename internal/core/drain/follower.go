package drain

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// agentSignalWait is how long a sidecar leaves the agent to get its own signal.
	// After that the signal may be for this container alone, so the sidecar asks the API server.
	agentSignalWait = 250 * time.Millisecond
	// rewriteLimit is how long a state file that a build has wiped may stay away.
	rewriteLimit = 10 * time.Second
)

// Follower is a sidecar's part in a drain, which lasts as long as the agent's.
type Follower struct {
	machine *Machine
	// forSleep is set for a sidecar that stands in for sleep or cat, which only SIGKILL would have ended.
	// It outlasts the agent even if that does not drain, since a preStop hook may be waiting for the build.
	forSleep bool
	// agent is the one that the sidecar drains with.
	agent record.Peer
	// missingLimit is set while the agent's file is missing.
	missingLimit timer.Timer
}

// NewFollower begins with the agent that the sidecar has followed, whose file may be wiped just now.
func NewFollower(machine *Machine, followed record.Peer, forSleep bool) *Follower {
	return &Follower{machine: machine, forSleep: forSleep, agent: followed}
}

// Follow takes the pod's launchers as last seen. It reports whether an agent's build may still be running.
func (f *Follower) Follow(now time.Time, view []record.Peer) bool {
	same := func(p record.Peer) bool { return p.Readable && record.SameLauncher(p.ID, f.agent.ID) }
	i := slices.IndexFunc(view, f.waitsFor)
	if i < 0 {
		i = slices.IndexFunc(view, same)
	}
	if i >= 0 {
		f.agent = view[i]
		f.missingLimit = timer.Never()
	} else if !f.missingLimit.IsSet() {
		f.missingLimit = timer.At(now.Add(rewriteLimit))
	}
	if !f.waitsFor(f.agent) || f.missingLimit.Due(now) {
		return false
	}

	switch {
	case f.machine.State() != Deciding:
	case f.forSleep:
		f.machine.BeginEndless()
	default:
		f.machine.Begin(f.agent.ShutdownTimeout)
	}
	// An agent that drains keeps the limit itself. Its signal may have come later than this one.
	limit := timer.Never()
	if !f.agent.Draining {
		limit = timer.At(f.machine.SignalledAt().Add(f.agent.DrainTimeout))
	}
	f.machine.SetLimit(limit)
	return true
}

func (f *Follower) waitsFor(p record.Peer) bool {
	return mayDrain(p) || f.forSleep && p.Role == record.Agent && p.Working()
}

// mayDrain reports whether a peer is an agent that drains, or would do so after a signal.
func mayDrain(p record.Peer) bool {
	if p.Role != record.Agent || !p.Working() || p.DrainTimeout == 0 {
		return false
	}
	return p.Draining || p.Link == record.Connected && !p.Dismissed
}

// NeedsAnswer reports whether the sidecar needs to know why the signal came.
// It does not at a build's normal end, where the agent is dismissed within moments.
func (f *Follower) NeedsAnswer(now time.Time) bool {
	return f.agent.Draining || mayDrain(f.agent) && now.Sub(f.machine.SignalledAt()) >= agentSignalWait
}

// BuildFinished reports whether the agent's build has finished during the drain.
func (f *Follower) BuildFinished() bool {
	return f.agent.Draining && f.agent.Verdict.Reason == cause.Finished
}
