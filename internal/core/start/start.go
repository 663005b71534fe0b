// Package start takes an agent through the steps that come before its first JVM.
//
// The files that the settings name are read last, because a dependency or a start hook may be what writes them.
package start

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// State is the step that is under way.
type State string

// The states, in order. docs/explanation/architecture.md has a diagram.
const (
	Waiting      State = "waiting for dependencies"
	RunningHooks State = "running start hooks"
	ReadingFiles State = "reading files"
	Ready        State = "ready"
	Failed       State = "failed"
)

// Config has the settings of the start.
type Config struct {
	// Timeout is for all steps together. Zero is no limit.
	Timeout time.Duration
	// RunHooks is false for a launcher that is not its container's entrypoint.
	RunHooks bool
}

// Machine is the start of one agent.
type Machine struct {
	config   Config
	out      *effect.Queue
	failures *failures.Reporter

	state State
	began time.Time
	// cause is what holds up the step that is under way, or why the start has failed.
	cause   cause.Cause
	options event.AgentOptions
}

// New begins the first step.
func New(now time.Time, config Config, out *effect.Queue, reporter *failures.Reporter) *Machine {
	out.Add(effect.WaitForDependencies{})
	return &Machine{config: config, out: out, failures: reporter, state: Waiting, began: now}
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

// Cause returns why the start has failed, or what holds it up.
func (m *Machine) Cause() cause.Cause {
	return m.cause
}

// Options returns the agent's options, once the state is Ready.
func (m *Machine) Options() event.AgentOptions {
	return m.options
}

// Handle takes an event.
func (m *Machine) Handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.Waiting:
		m.cause = e.Cause
		if m.state == Waiting {
			m.failures.Report(now, e.Cause)
		}
	case event.StepDone:
		m.options = e.Options
		m.onStepDone(e.Cause)
	}
}

func (m *Machine) onStepDone(failure cause.Cause) {
	m.cause = failure
	if failure.Failed() {
		m.state = Failed
		return
	}
	m.failures.Clear()
	switch {
	case m.state == Waiting && m.config.RunHooks:
		m.state = RunningHooks
		m.out.Add(effect.RunStartHooks{})
	case m.state == ReadingFiles:
		m.state = Ready
	default:
		m.state = ReadingFiles
		m.out.Add(effect.Configure{})
	}
}

// Deadline returns when the time for the start is up.
func (m *Machine) Deadline() timer.Timer {
	if m.state == Ready || m.state == Failed {
		return timer.Never()
	}
	return timer.Limit(m.began, m.config.Timeout)
}

// Step fails the start if its time is up.
func (m *Machine) Step(now time.Time) {
	if !m.Deadline().Due(now) {
		return
	}
	if !m.cause.Failed() {
		m.cause = m.unexplained()
	}
	m.cause.Message += fmt.Sprintf("; gave up after %s (LAUNCHER_START_TIMEOUT)", m.config.Timeout)
	m.state = Failed
}

// unexplained is the cause for a step that has not said what holds it up.
func (m *Machine) unexplained() cause.Cause {
	if m.state == RunningHooks {
		return cause.Cause{
			Reason:  cause.StartHookFailed,
			Message: "the start hooks cannot be listed in time",
			Hint:    "check the volume of LAUNCHER_START_HOOKS_DIR, or raise LAUNCHER_START_TIMEOUT",
		}
	}
	return cause.Cause{
		Reason:  cause.DependencyNotReady,
		Message: "the launcher is still " + string(m.state),
		Hint:    "raise LAUNCHER_START_TIMEOUT",
	}
}
