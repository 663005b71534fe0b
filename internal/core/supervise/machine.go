// Package supervise decides when to start Java, when to stop it, and when to give up.
package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// State is what the machine is doing about the JVM.
type State string

// The states. docs/explanation/architecture.md has a diagram.
const (
	// Pausing is the backoff before the next preflight.
	Pausing  State = "pausing"
	Checking State = "checking"
	// Repairing fetches the controller's jar, before any JVM runs.
	Repairing State = "repairing"
	// Running means that a JVM lives, or that it has exited and its last failure is still being looked into.
	Running  State = "running"
	Stopping State = "stopping"
	Ended    State = "ended"
)

// Limits are the user's settings. A zero duration is no limit.
type Limits struct {
	Connect time.Duration
	Outage  time.Duration
	// Replace is how long a build's pods are replaced for a fault that may pass. With zero, none is.
	Replace time.Duration
	// Refusal holds until the first connection, and RefusalConnected after it.
	Refusal          time.Duration
	RefusalConnected time.Duration

	MaxRestarts int
	// RestartKilled starts a JVM again each time that a signal kills it during a build, whatever MaxRestarts says.
	RestartKilled bool
	// FetchJar allows the download of the controller's jar.
	FetchJar bool
}

// Stats counts what has happened so far.
type Stats struct {
	// Attempts counts those that have failed, and the Connections.
	Attempts    int
	Connections int
	Restarts    int
}

// Config has what a machine needs.
type Config struct {
	Limits   Limits
	Options  event.AgentOptions
	Backoff  timer.Backoff
	Out      *effect.Queue
	Failures *failures.Reporter
}

// Machine follows one agent from its first preflight to its verdict.
type Machine struct {
	Config
	state State
	// now is the time of the event that is being handled.
	now     time.Time
	began   time.Time
	pod     PodKind
	verdict cause.Cause
	// replaces is set if the verdict is to replace the pod.
	replaces bool

	jvm    jvm
	clocks clocks
	cpu    cpuWatch
	flaps  flaps
	repair repair
	stats  Stats

	// checkID is that of the latest check. The results of earlier ones are dropped.
	checkID int
	// checkAt is when the next preflight begins, or when the one under way began.
	checkAt time.Time
	// startDespitePreflight is set while preflight fails.
	startDespitePreflight timer.Timer
	// stalls counts the JVMs in a row that were stopped because an attempt had no outcome.
	stalls int
	// tuning is cleared if a JVM may have died of the launcher's own options.
	tuning bool
}

// New returns a machine whose limits run from now.
func New(now time.Time, config Config) *Machine {
	m := &Machine{Config: config, state: Pausing, now: now, began: now, checkAt: now, tuning: true}
	m.clocks = clocks{
		began:      now,
		observedAt: now,
		connect:    m.Limits.Connect,
		outage:     m.Limits.Outage,
		refusal:    m.Limits.Refusal,
	}
	m.forgetJVM()
	return m
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

// Verdict returns why the agent has ended, once the state is Ended. With replace, the build is to get a new pod.
func (m *Machine) Verdict() (c cause.Cause, replace bool) {
	return m.verdict, m.replaces
}

// Stats returns the counts.
func (m *Machine) Stats() Stats {
	return m.stats
}

// Link returns the state of the agent's connection.
func (m *Machine) Link() record.Link {
	switch {
	case m.jvm.connection.Up():
		return record.Connected
	case m.clocks.reconnecting:
		return record.Reconnecting
	}
	return record.Connecting
}

// Handle takes an event.
func (m *Machine) Handle(now time.Time, e event.Event) {
	m.now = now
	switch e := e.(type) {
	case event.Checked:
		m.onChecked(e)
	case event.Repaired:
		m.onRepaired(e.Cause)
	case event.JVMStarted:
		m.jvm.mayDieOfTuning = e.Tuned
	case event.JVMStartFailed:
		m.onStartFailed(e.Cause)
	case event.Logged:
		if m.state == Running {
			m.onLogged(e)
		}
	case event.CPUWaitRead:
		m.onCPUWait(e)
	case event.SocketsRead:
		if m.state == Running {
			m.observe(e.Sockets)
		}
	case event.JVMExited:
		switch m.state {
		case Running:
			m.onExit(e)
		case Stopping:
			m.onStopped(e.Cause)
		}
	}
}

func (m *Machine) onChecked(e event.Checked) {
	if e.ID != m.checkID {
		return
	}
	switch m.state {
	case Checking:
		m.onPreflight(e.Cause)
	case Running:
		m.onCheckedWhileRunning(e.Cause)
	}
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	switch m.state {
	case Pausing:
		return timer.At(m.checkAt)
	case Checking, Repairing:
		return m.lastStart()
	case Running:
		return timer.Earliest(m.jvm.connection.Deadline(), m.stuckAt(), m.attemptCheckAt(), m.cpu.next)
	default:
		return timer.Never()
	}
}

// Step does what is due.
func (m *Machine) Step(now time.Time) {
	m.now = now
	if !m.Deadline().Due(now) {
		return
	}
	switch m.state {
	case Pausing:
		m.check()
	case Checking, Repairing:
		m.checkID++ // the check under way is of no more use
		m.startDespite(m.Failures.Last())
	case Running:
		m.jvm.connection.Step(now)
		if m.cpu.next.Due(now) {
			m.readCPUWait()
		}
		if m.stuckAt().Due(now) {
			m.stopStuck()
		} else if m.attemptCheckAt().Due(now) {
			m.checkAttempt()
		}
	}
}

// count records a failed attempt.
func (m *Machine) count(at time.Time, c cause.Cause) {
	m.stats.Attempts++
	m.clocks.fail(at, c)
	m.flaps.failed(c)
}

func (m *Machine) report(c cause.Cause) {
	m.Failures.Report(m.now, m.explain(c))
}

// explain adds to a failure what only this machine knows.
func (m *Machine) explain(c cause.Cause) cause.Cause {
	if m.clocks.reconnecting && c.MayPass() && (c.Reason == cause.Unreachable || c.Reason == cause.HostNotFound) {
		c.Hint = "this address has worked before; the controller may be restarting, or the network may be down"
	}
	return m.nameCPU(m.clocks.nameLimit(c))
}

func (m *Machine) stop() {
	m.state = Stopping
	m.Out.Add(effect.StopJVM{})
}

func (m *Machine) end(c cause.Cause) {
	m.state = Ended
	m.verdict = c
}
