package policy

import (
	"maps"
	"slices"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Tracker is what a sidecar remembers of the pod's agents. Its methods return a
// changed copy. The zero value counts live agents only.
type Tracker struct {
	// joined is set once the sidecar has decided which dead agents are its business.
	joined bool
	// ignored has the dead agents that are no longer the sidecar's business.
	ignored map[string]bool
	// followed is the latest agent, and seenAlive whether its lock was ever seen held.
	followed  record.Peer
	seenAlive bool
}

// IgnoreDead forgets the agents that are dead by now. Those that die later count.
func (t Tracker) IgnoreDead(peers []record.Peer) Tracker {
	ignored := map[string]bool{}
	maps.Copy(ignored, t.ignored)
	for _, p := range append(slices.Clip(peers), t.followed) {
		if !p.Alive {
			ignored[p.ID] = true
		}
	}
	t.joined = true
	t.ignored = ignored
	return t
}

// Follow takes the latest that is known of the agent that the sidecar watches.
func (t Tracker) Follow(agent record.Peer) Tracker {
	if agent.Alive && t.ignored[agent.ID] {
		// It has only seemed dead.
		t.ignored = maps.Clone(t.ignored)
		delete(t.ignored, agent.ID)
	}
	t.seenAlive = agent.Alive || t.seenAlive && t.followed.ID == agent.ID
	if !agent.Readable && t.followed.ID == agent.ID { // its choices still hold
		agent.SelfDelete = t.followed.SelfDelete
		agent.KindCleanup = t.followed.KindCleanup
	}
	t.followed = agent
	return t
}

// Presume is Follow for an agent whose lock has not been seen. Its end without a verdict then proves nothing.
func (t Tracker) Presume(agent record.Peer) Tracker {
	t = t.Follow(agent)
	t.seenAlive = false
	return t
}

// Followed returns the latest agent that the sidecar has watched. Its ID is empty if there was none.
func (t Tracker) Followed() record.Peer {
	return t.followed
}

// Agents returns the agents that are the sidecar's business, live ones first.
// The followed one is among them even if its file is gone.
func (t Tracker) Agents(peers []record.Peer) []record.Peer {
	if !slices.ContainsFunc(peers, func(p record.Peer) bool { return p.ID == t.followed.ID }) {
		peers = append(slices.Clip(peers), t.followed)
	}
	var live, dead []record.Peer
	for _, p := range peers {
		switch {
		case p.Role != record.Agent:
		case p.Alive:
			live = append(live, p)
		case t.joined && !t.ignored[p.ID]:
			dead = append(dead, t.withVerdict(p))
		}
	}
	return append(live, dead...)
}

// withVerdict explains an agent that has died without a word. A record that is
// lost or damaged proves nothing. Nor does a lock that was never seen held: on
// some volumes, locks do not cross containers.
func (t Tracker) withVerdict(p record.Peer) record.Peer {
	if p.Readable && p.Verdict.Reason == "" && p.ID == t.followed.ID && t.seenAlive {
		p.Verdict = cause.Vanished(p.MemoryLimit)
	}
	return p
}

// Verdict returns why the followed agent has ended, as far as that is proven.
func (t Tracker) Verdict() cause.Cause {
	return t.withVerdict(t.followed).Verdict
}

// Done is for a followed agent whose end has not ended the pod. Failures from
// before that end no longer count. But a record that is lost ends nothing: after
// a wipe, its launcher lives on under another ID.
func (t Tracker) Done(peers []record.Peer) Tracker {
	if !t.followed.Readable {
		peers = nil
	}
	return t.IgnoreDead(peers)
}
