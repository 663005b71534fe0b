// Package shutdown is the one way out, for the agent, the sidecar and the cleanup command alike.
//
// It does what the policy's plan allows, within the budget.
// Its cause never changes, since deleting the pod brings a SIGTERM of its own.
package shutdown

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// State is the step that is under way.
type State string

// The states, in order. docs/explanation/architecture.md has a diagram.
const (
	// Holding waits for LAUNCHER_HOLD_ON_FAILURE.
	Holding State = "holding"
	// Cleaning runs the hooks and removes the kind clusters.
	Cleaning State = "cleaning"
	// AwaitingPeers keeps a sidecar's command alive for the other launchers' cleanup.
	AwaitingPeers     State = "awaiting peers"
	StoppingCommand   State = "stopping the command"
	StoppingProcesses State = "stopping processes"
	// StoppingJVM takes the place of that if the build's processes are spared.
	StoppingJVM State = "stopping the JVM"
	// EndingPod posts the Event and deletes the pod, if the plan says so.
	EndingPod State = "ending the pod"
	Done      State = "done"
)

// Config has what a shutdown needs.
type Config struct {
	Timeout time.Duration
	// PodName and PodNamespace are for the log.
	PodName, PodNamespace string
	// GracePeriod is the pod's, or nil if that is not known.
	GracePeriod *time.Duration
	// Backoff is for the requests to the API server.
	Backoff timer.Backoff

	// Situation describes the launcher and its peers as they are at the time of the call.
	Situation func() policy.Situation

	Out    *effect.Queue
	Peers  *peers.Machine
	Poster *failures.Poster
}

// Machine is one shutdown.
type Machine struct {
	Config
	ending policy.Ending
	state  State
	// limit ends the step that is under way.
	limit  timer.Timer
	budget policy.Budget

	// firstReading publishes the cause. The Event is posted once it has ended.
	firstReading peers.Ticket
	eventPosted  bool
	// messageLimit is set while the termination message is being written.
	messageLimit timer.Timer

	cleanup cleanup
	pod     podDeletion
}

// New begins a shutdown. It tells of the cause before anything that may take long.
func New(now time.Time, config Config, ending policy.Ending) *Machine {
	m := &Machine{Config: config, ending: ending, state: Holding}
	m.cleanup = cleanup{hooks: hooksWaiting, removal: removalWaiting, notShuttingDown: map[string]bool{}}
	m.pod = podDeletion{state: planning}
	m.firstReading = m.Peers.Refresh()
	m.Out.Add(effect.CancelWork{})
	m.logCause()

	plan := m.plan()
	if plan.TerminationMessage {
		m.Out.Add(effect.WriteTerminationMessage{Cause: ending.Cause})
		m.messageLimit = timer.At(now.Add(policy.StateIO))
	}
	m.Out.Add(effect.TerminateJVM{})
	m.limit = timer.At(now.Add(plan.Hold))
	if plan.Hold > 0 {
		message := "holding the pod for %s (LAUNCHER_HOLD_ON_FAILURE), or until it is deleted"
		m.Out.Log(effect.Info, fmt.Sprintf(message, plan.Hold))
		m.Out.Add(effect.Pin{Cause: ending.Cause})
	}
	return m
}

func (m *Machine) logCause() {
	c := m.ending.Cause
	status := m.ending.CommandStatus
	switch {
	case m.Situation().Role == record.Cleanup:
	case c.Failed():
		m.Out.Add(effect.Pin{})
		m.Out.LogCause(effect.Error, c)
	case status != nil && *status != 0:
		m.Out.Add(effect.Log{
			Level:   effect.Error,
			Message: "the sidecar's command has failed: " + c.Message,
			Hint:    "its last lines are above",
			Numbers: []effect.Number{{Key: "exitCode", Value: int64(*status)}},
		})
	default:
		m.Out.Log(effect.Info, "shutting down: "+c.Message)
	}
}

// plan decides anew, by what the launcher and this shutdown know by now.
func (m *Machine) plan() policy.Plan {
	s := m.Situation()
	s.Ending = m.ending
	s.PodChecked = m.pod.checked
	s.Pod = m.pod.pod
	s.Published = m.Peers.Published(m.firstReading)
	return policy.Decide(s)
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

// Began returns when the budget began, which is after any hold.
func (m *Machine) Began() time.Time {
	return m.budget.Start
}

// Phase returns how far the shutdown has come, as the other launchers see it.
func (m *Machine) Phase() record.Phase {
	switch {
	case m.state != Holding && m.state != Cleaning:
		return record.Cleaned
	case m.cleanup.hooks == hooksDone:
		return record.HooksDone
	}
	return record.Cleaning
}

// Recorded reports whether the volume has taken the record with the cause, or has refused it.
func (m *Machine) Recorded() bool {
	return m.Peers.Ended(m.firstReading)
}

// Handle takes an event.
func (m *Machine) Handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.TerminationMessageWritten:
		m.messageLimit = timer.Never()
	case event.HooksFinished:
		m.cleanup.hooks = hooksDone
		m.cleanup.result.HooksFailed = len(e.Failures)
		m.postHookFailures(now, e.Failures)
	case event.ClustersRemoved:
		m.cleanup.removal = removalDone
		m.cleanup.result.NodesRemoved = e.Nodes
		m.cleanup.result.RemovalFailed = e.Failed
	case event.ProcessesStopped:
		m.beginEndingPod(now)
	case event.PodRead:
		m.onPodRead(now, e)
	case event.PodDeleted:
		m.onPodDeleted(now, e.Err)
	}
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	return timer.Earliest(m.limit, m.messageLimit, m.cleanup.peerLimit, m.pod.wait)
}

// Step goes on as far as it can.
func (m *Machine) Step(now time.Time) {
	if m.messageLimit.Due(now) {
		m.messageLimit = timer.Never()
	}
	if !m.eventPosted && m.Peers.Settled(m.firstReading) {
		m.eventPosted = true
		m.Poster.PostAgain(now, m.plan().Event)
	}
	if m.state == Holding && (m.limit.Due(now) || m.Situation().Signalled) {
		m.beginCleanup(now)
	}
	if m.state == Cleaning {
		m.stepCleanup(now)
	}
	if m.state == AwaitingPeers {
		m.stepAwaitingPeers(now)
	}
	if m.state == StoppingCommand && (!m.Situation().CommandRuns || m.limit.Due(now)) {
		m.stopProcesses()
	}
	if m.state == StoppingJVM && (!m.Situation().JVMRuns || m.limit.Due(now)) {
		m.beginEndingPod(now)
	}
	if m.state == EndingPod {
		m.stepEndingPod(now)
	}
}

func (m *Machine) stopProcesses() {
	if !m.plan().SpareProcesses {
		m.state = StoppingProcesses
		m.limit = timer.Never()
		m.Out.Add(effect.StopProcesses{Deadline: m.budget.Kill()})
		return
	}
	m.state = StoppingJVM
	m.limit = timer.At(m.budget.Kill())
	if m.Situation().JVMRuns {
		m.Out.Add(effect.StopJVM{})
	}
}

// stepAwaitingPeers stops a sidecar's command once the other launchers' hooks no longer need its daemon.
func (m *Machine) stepAwaitingPeers(now time.Time) {
	if m.Situation().CommandRuns {
		// A daemon that is killed before it has stopped its containers leaks their cgroups.
		m.budget = m.budget.WithOvertime()
		if !m.peersReached(now, record.Cleaned) {
			return
		}
		m.Out.Add(effect.TerminateCommand{})
	}
	m.state = StoppingCommand
	m.cleanup.stopWaitingForPeers()
	m.limit = timer.At(m.budget.Command(now))
}
