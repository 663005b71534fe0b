// Package drain decides how long a launcher goes on working after SIGTERM.
//
// All its times are on the wall clock, as the kubelet's are.
package drain

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// FirstAnswerWait is how long a launcher waits to hear why the signal came, before it says that it drains.
const FirstAnswerWait = 500 * time.Millisecond

// State is how far a signal has been handled.
type State string

// The states. docs/explanation/architecture.md has a diagram.
const (
	NotSignalled State = "not signalled"
	// Deciding means that the launcher finds out whether a build is running.
	Deciding State = "deciding"
	// Asking means that it waits for the API server's first answer. The build goes on, as it does while Draining.
	Asking   State = "asking"
	Draining State = "draining"
)

// Machine follows the time between a signal and the shutdown.
type Machine struct {
	state       State
	signalledAt time.Time
	// limit is when LAUNCHER_DRAIN_TIMEOUT has passed.
	limit           timer.Timer
	shutdownTimeout time.Duration
	// endless is set if neither a limit nor an answer ends the drain.
	endless bool

	// status is the latest answer that counts.
	status record.DeletionStatus
	// podDeadline is when the kubelet sends SIGKILL, by the API server's answers.
	podDeadline timer.Timer
	// gracePeriod is the pod's, or nil. It counts where no answer has a deadline.
	gracePeriod *time.Duration
}

// New returns a machine that has had no signal. gracePeriod is nil if it is not known.
func New(gracePeriod *time.Duration) *Machine {
	return &Machine{state: NotSignalled, gracePeriod: gracePeriod}
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

// Active reports whether the launcher has gone on working after a signal.
func (m *Machine) Active() bool {
	return m.state == Asking || m.state == Draining
}

// SignalledAt returns the time of the signal.
func (m *Machine) SignalledAt() time.Time {
	return m.signalledAt
}

// PodDeadline returns when the kubelet sends SIGKILL. It is not set if that is not known.
func (m *Machine) PodDeadline() timer.Timer {
	if m.podDeadline.IsSet() || m.gracePeriod == nil || m.state == NotSignalled {
		return m.podDeadline
	}
	return timer.At(m.signalledAt.Add(max(*m.gracePeriod, policy.LeastGrace)))
}

// OnSignal takes the first signal.
func (m *Machine) OnSignal(now time.Time) {
	m.state = Deciding
	m.signalledAt = now
}

// Begin lets the build go on. shutdownTimeout is the time to leave before the pod's deadline.
func (m *Machine) Begin(shutdownTimeout time.Duration) {
	m.state = Asking
	m.shutdownTimeout = shutdownTimeout
}

// BeginEndless lets the launcher go on until another one ends its drain, or until SIGKILL.
func (m *Machine) BeginEndless() {
	m.state = Asking
	m.endless = true
}

// SetLimit sets when the drain ends, whatever the API server says.
func (m *Machine) SetLimit(limit timer.Timer) {
	m.limit = limit
}

// Record takes an answer that any launcher of the pod has had.
func (m *Machine) Record(now time.Time, status record.DeletionStatus) {
	if m.state == NotSignalled || !m.counts(status) {
		return
	}
	m.status = status
	soonestKill := m.signalledAt.Add(policy.LeastGrace)
	switch {
	case status.Status == record.Terminating:
		// The kubelet's time runs from its signal, and an answer never moves the deadline back.
		byGrace := timer.At(m.signalledAt.Add(status.Grace))
		m.podDeadline = timer.Earliest(m.podDeadline, timer.At(status.Deadline), byGrace).NotBefore(soonestKill)
	case status.Status == record.Gone && !m.podDeadline.IsSet() && now.Before(soonestKill):
		// The deletion was forced from the start. Forcing it later does not bring SIGKILL forward.
		m.podDeadline = timer.At(soonestKill)
	}
}

func (m *Machine) counts(status record.DeletionStatus) bool {
	switch {
	case status.Status == "" || m.status.Status == record.Gone:
		return false
	case status.Status == record.Gone:
		return true
	case status.Status == record.NotTerminating && status.AskedAt.Before(m.signalledAt):
		// The kubelet's earlier stop of another container says nothing about this signal.
		return false
	}
	return !status.AskedAt.Before(m.status.AskedAt)
}

// Ends returns when the shutdown begins, and why.
func (m *Machine) Ends() (at timer.Timer, why string) {
	switch {
	case m.endless:
		return timer.Never(), ""
	case m.status.Status == record.Gone:
		return timer.At(m.signalledAt), "the pod's deletion is forced"
	case m.status.Status == record.NotTerminating:
		return timer.At(m.signalledAt), "the pod is not being deleted, so the kubelet is stopping this container"
	}
	lastStart := m.PodDeadline().Add(-m.shutdownTimeout)
	if m.status.Status == "" && m.gracePeriod != nil && *m.gracePeriod > policy.LeastGrace {
		// The deletion may be forced, which only an answer shows. So the first answer gets its time.
		lastStart = lastStart.NotBefore(m.signalledAt.Add(policy.AfterSignal))
	}
	at = timer.Earliest(m.limit, lastStart)
	if at != m.limit {
		return at, "the pod's grace period leaves only LAUNCHER_SHUTDOWN_TIMEOUT"
	}
	return at, "LAUNCHER_DRAIN_TIMEOUT has passed"
}

// Deadline returns when the machine next needs attention.
func (m *Machine) Deadline() timer.Timer {
	ends, _ := m.Ends()
	switch m.state {
	case Asking:
		return timer.Earliest(ends, timer.At(m.signalledAt.Add(FirstAnswerWait)))
	case Draining:
		return ends
	default:
		return timer.Never()
	}
}

// Step reports whether the state has just become Draining.
func (m *Machine) Step(now time.Time) bool {
	if m.state != Asking {
		return false
	}
	if m.status.Status == "" && !m.Deadline().Due(now) {
		return false
	}
	m.state = Draining
	return true
}
