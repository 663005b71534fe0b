package shutdown

import (
	"cmp"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// requested is CLEANUP_REASON under the cleanup command.
const requested cause.Reason = "Requested"

type hooksState string

const (
	hooksWaiting hooksState = "waiting"
	hooksRunning hooksState = "running"
	hooksDone    hooksState = "done"
)

type removalState string

const (
	// removalWaiting waits for a fresh view of the peers, because an agent may still need the clusters.
	removalWaiting removalState = "waiting"
	// removalAfterHooks waits for the hooks of all launchers, as LAUNCHER_KIND_CLEANUP=after-hooks asks.
	removalAfterHooks removalState = "after hooks"
	// removalConfirming waits for another fresh view, because a new agent may have started during the hooks.
	removalConfirming removalState = "confirming"
	// removalKilling is under way, but leaves a sidecar's own daemon to the hooks for now.
	removalKilling removalState = "killing"
	removalRunning removalState = "running"
	removalDone    removalState = "done"
)

// Result is what the cleanup has achieved.
type Result struct {
	HooksFailed   int
	NodesRemoved  int
	RemovalFailed bool
	// Abandoned is set if the hooks or the removal never came back.
	Abandoned bool
}

// cleanup is the hooks and the removal of kind clusters, which run at the same time.
type cleanup struct {
	hooks   hooksState
	removal removalState
	result  Result

	// reading is the view of the peers that the removal waits for.
	reading peers.Ticket
	// peerLimit is set while the shutdown waits for other launchers.
	peerLimit timer.Timer
	// peerReading is the first view that counts for that wait.
	peerReading peers.Ticket
	// notShuttingDown has the launchers that were still working after the time for that.
	notShuttingDown map[string]bool
}

// Result returns what the cleanup has achieved so far.
func (m *Machine) Result() Result {
	return m.cleanup.result
}

// WaitsForPeers reports whether the shutdown needs to know soon when another launcher's record changes.
func (m *Machine) WaitsForPeers() bool {
	return m.cleanup.peerLimit.IsSet()
}

func (m *Machine) beginCleanup(now time.Time) {
	plan := m.plan()
	if plan.Hold > 0 {
		m.Out.Add(effect.Pin{})
	}
	m.state = Cleaning
	m.budget = policy.NewBudget(now, m.Timeout, m.Situation().PodDeadline)
	m.limit = timer.At(m.budget.WithOvertime().Abandon())
	m.cleanup.reading = m.Peers.Refresh()
}

func (m *Machine) beginHooks() {
	m.cleanup.hooks = hooksDone
	if m.plan().Hooks {
		m.cleanup.hooks = hooksRunning
		m.Out.Add(effect.RunHooks{
			Reason:        cmp.Or(m.ending.Cause.Reason, requested),
			Deadline:      m.budget.Cleanup(),
			CommandStatus: m.ending.CommandStatus,
		})
	}
}

func (m *Machine) stepCleanup(now time.Time) {
	c := &m.cleanup
	// A hook may read the termination message.
	if c.hooks == hooksWaiting && !m.messageLimit.IsSet() {
		m.beginHooks()
	}
	if c.removal == removalWaiting && m.Peers.Settled(c.reading) {
		m.planRemoval()
	}
	if c.removal == removalAfterHooks && m.allHooksDone(now) {
		c.removal = removalConfirming
		c.reading = m.Peers.Refresh()
		c.stopWaitingForPeers()
	}
	if c.removal == removalConfirming && m.Peers.Settled(c.reading) {
		m.beginRemoval(m.plan(), m.budget.WithOvertime().LateRemoval())
	}
	if c.removal == removalKilling && m.allHooksDone(now) {
		c.removal = removalRunning
		c.stopWaitingForPeers()
		m.Out.Add(effect.ReleaseDaemon{})
	}

	finished := c.hooks == hooksDone && c.removal == removalDone
	if !finished && !m.limit.Due(now) {
		return
	}
	c.result.Abandoned = !finished
	c.stopWaitingForPeers()
	m.limit = timer.Never()
	m.state = AwaitingPeers
	if m.Situation().Role == record.Cleanup {
		m.state = Done
	}
}

func (m *Machine) planRemoval() {
	plan := m.plan()
	switch {
	case plan.Clusters == setting.KindAfterHooks:
		m.cleanup.removal = removalAfterHooks
	case m.Situation().Role == record.Sidecar:
		// In its own daemon a sidecar waits for the hooks halfway.
		m.beginRemoval(plan, m.budget.WithOvertime().LateRemoval())
	default:
		m.beginRemoval(plan, m.budget.WithOvertime().Cleanup())
	}
}

func (m *Machine) beginRemoval(plan policy.Plan, deadline time.Time) {
	if plan.Clusters == setting.KindOff {
		m.cleanup.removal = removalDone
		return
	}
	m.cleanup.removal = removalKilling
	m.Out.Add(effect.RemoveClusters{Deadline: deadline, OwnDaemonOnly: plan.OwnDaemonOnly})
}

// allHooksDone reports whether no hook of the pod needs the clusters any more.
func (m *Machine) allHooksDone(now time.Time) bool {
	if m.cleanup.hooks != hooksDone {
		return false
	}
	return m.Situation().Role == record.Cleanup || m.peersReached(now, record.HooksDone)
}

// peersReached reports whether the launchers that are shutting down have reached a phase, or have had their time.
func (m *Machine) peersReached(now time.Time, phase record.Phase) bool {
	c := &m.cleanup
	if !c.peerLimit.IsSet() {
		c.peerLimit = timer.At(m.budget.Cleanup())
		c.peerReading = m.Peers.Refresh()
	}
	if c.peerLimit.Due(now) {
		return true
	}
	if !m.Peers.Settled(c.peerReading) {
		return false
	}
	reached := true
	for _, p := range m.Peers.View() {
		if p.Phase == record.Running && now.After(m.budget.PeersStart()) {
			c.notShuttingDown[p.ID] = true
		}
		if p.Alive && p.Phase < phase && !c.notShuttingDown[p.ID] {
			reached = false
		}
	}
	return reached
}

func (c *cleanup) stopWaitingForPeers() {
	c.peerLimit = timer.Never()
}
