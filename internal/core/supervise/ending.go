package supervise

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/history"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// When a container exits, Jenkins aborts the build. When a pod vanishes, Jenkins makes another.
// So before the first connection, the way in which the agent ends decides what happens to the build.

// PodKind says how a pod ends after a fault that may pass.
type PodKind string

// The kinds.
const (
	// OtherPod is not one that Jenkins has made. It fails at its limit, whatever the fault.
	OtherPod PodKind = ""
	// UncheckedPod has its agent's name. It does not end until more is known of it.
	UncheckedPod PodKind = "unchecked"
	// ReplaceablePod deletes itself, so that Jenkins makes another.
	ReplaceablePod PodKind = "replaceable"
	// UndeletablePod keeps trying for as long as others would be replaced, and then fails.
	UndeletablePod PodKind = "undeletable"
)

// FirstLimit returns when a pod that does not work yet must be checked.
// That is its connect limit, but it also passes while the controller is down.
func (m *Machine) FirstLimit() timer.Timer {
	first := timer.Earliest(timer.Limit(m.began, m.Limits.Connect), timer.Limit(m.began, m.Limits.Outage))
	return first.Add(m.cpu.starved)
}

// OnPodChecked takes what is known of the pod, and of the earlier pods of its build.
func (m *Machine) OnPodChecked(kind PodKind, earlier history.Earlier) {
	m.pod = kind
	m.clocks.earlier = history.Earlier{}
	m.clocks.keepTrying = 0
	if kind != OtherPod {
		m.clocks.earlier = earlier
	}
	if kind == UndeletablePod {
		m.clocks.keepTrying = m.Limits.Replace
	}
}

// podMatters reports whether the ending for a failure depends on the kind of pod.
func (m *Machine) podMatters(c cause.Cause) bool {
	return m.pod != OtherPod && c.MayPass() && m.stats.Connections == 0
}

// pastLimit reports whether a failure of Java's ends the agent.
func (m *Machine) pastLimit(c cause.Cause) bool {
	if m.podMatters(c) && m.pod == UncheckedPod {
		return false
	}
	return m.clocks.expired()
}

// endAtLimit replaces the pod, or fails the build.
func (m *Machine) endAtLimit(c cause.Cause) {
	m.giveUp(c)
	if !m.podMatters(c) {
		return
	}
	failing := m.clocks.up
	earlier := m.clocks.earlier.Other
	limit := m.Limits.Replace
	if c.Outage {
		failing = m.clocks.down
		earlier = m.clocks.earlier.Down
		limit = m.Limits.Outage
	}
	failing = max(failing-m.cpu.starved, 0)
	if earlier != nil {
		failing += *earlier
	}
	tooLong := earlier != nil && limit > 0 && failing >= limit
	m.replaces = m.pod == ReplaceablePod && m.Limits.Replace > 0 && !tooLong
	switch {
	case m.replaces:
		m.verdict.Message += "; replacing the pod"
	case earlier != nil || m.Limits.Replace > 0:
		m.verdict.Message += "; " + FailingFor(failing)
	}
}

// FailingFor says how long a build's pods have been failing.
func FailingFor(d time.Duration) string {
	span := text.Count(int(d.Minutes()), "minute")
	if d < time.Minute {
		span = text.Count(int(d.Seconds()), "second")
	}
	return "the build's pods have been failing for " + span
}

func (m *Machine) giveUp(c cause.Cause) {
	attempts := text.Count(max(m.clocks.attempts, 1), "attempt")
	c = m.explain(c)
	c.Message += fmt.Sprintf("; gave up after %.0fs and %s", m.now.Sub(m.clocks.began).Seconds(), attempts)
	m.end(c)
}
