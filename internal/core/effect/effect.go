// Package effect lists what the event loop can ask for.
//
// Package launcher carries the effects out, and the simulation imitates them.
// An effect that takes time runs in a goroutine, and its result comes back as an event.
package effect

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Effect is one of the types of this package.
//
//sumtype:decl
type Effect interface {
	isEffect()
}

// Queue collects the effects that the machines ask for, in order.
type Queue struct {
	effects []Effect
}

// Add asks for an effect.
func (q *Queue) Add(e Effect) {
	q.effects = append(q.effects, e)
}

// Flush empties the queue, and returns what was in it.
func (q *Queue) Flush() []Effect {
	effects := q.effects
	q.effects = nil
	return effects
}

// WaitForDependencies waits for LAUNCHER_WAIT_FOR. Its results are event.Waiting and event.StepDone.
type WaitForDependencies struct{}

// RunStartHooks has the results event.Waiting and event.StepDone.
type RunStartHooks struct{}

// Configure reads the files that the agent's settings name. Its results are event.Waiting and event.StepDone.
type Configure struct{}

// Preflight runs the checks, in place of any check that is under way. Its result is event.Checked.
type Preflight struct {
	ID int
}

// Diagnose looks into a failure that Java has logged, in place of any check that is under way.
// Its result is event.Checked.
type Diagnose struct {
	ID     int
	Logged cause.Cause
	// SecretWorked is set if the agent has been connected before.
	SecretWorked bool
}

// CancelCheck ends any check that is under way.
type CancelCheck struct{}

// Repair applies the remedy of a cause. Its result is event.Repaired.
type Repair struct {
	Cause cause.Cause
}

// StartJVM starts Java. Its result is event.JVMStartFailed or event.JVMStarted.
// After the second there are any number of event.Logged, and one event.JVMExited.
type StartJVM struct {
	// Tuned allows the launcher's own options for a faster start.
	Tuned bool
}

// StopJVM ends a JVM that another may replace, by force if need be.
type StopJVM struct{}

// TerminateJVM sends SIGTERM to the JVM, if there is one.
type TerminateJVM struct{}

// FlushLog reads what the JVM has written so far. Its result is event.LogFlushed.
type FlushLog struct{}

// ReadSockets has the result event.SocketsRead.
type ReadSockets struct {
	// Only limits the reading to these sockets, which is much cheaper. If it is empty, all are read.
	Only []event.Socket
}

// ReadCPUWait has the result event.CPUWaitRead.
type ReadCPUWait struct{}

// StartCommand starts a sidecar's command. Its result is event.CommandStartFailed or event.CommandStarted.
// After the second there is one event.CommandExited.
type StartCommand struct{}

// TerminateCommand sends a sidecar's command the signal that the sidecar has got, or else SIGTERM.
type TerminateCommand struct{}

// PingDaemon has the result event.DaemonPinged.
type PingDaemon struct{}

// SyncState writes this launcher's record, and then reads the others. Its result is event.StateSynced.
type SyncState struct {
	// Publish is false for a launcher that only reads.
	Publish bool
	Record  record.Record
}

// WatchAgent waits for an agent's lock. Its results are event.AgentWatched and event.AgentUnlocked.
type WatchAgent struct {
	Agent record.Peer
}

// Sample reads what the container uses. Its result is event.Sampled.
type Sample struct{}

// ListProcesses has the result event.ProcessesListed.
type ListProcesses struct{}

// TuneForIdle frees unused memory, and makes waiting cheap. It comes when the launcher has nothing left to do but wait.
type TuneForIdle struct{}

// ReadDeletionStatus asks the API server why SIGTERM has come. Its result is event.DeletionStatusRead.
type ReadDeletionStatus struct{}

// ReadPod has the result event.PodRead.
type ReadPod struct{}

// DeletePod makes one attempt. Its result is event.PodDeleted.
type DeletePod struct {
	// UID is that of the pod that a dry run has shown, if it has shown one.
	UID string
	// Grace is nil for the pod's own grace period.
	Grace *time.Duration
}

// PostEvent posts a Kubernetes Event. Its result is event.Posted.
type PostEvent struct {
	ID    string
	Cause cause.Cause
	// BuildURL is empty if it is not known.
	BuildURL string
}

// PostNamedEvent posts an Event of the type Normal, whose name other pods know too. It has no result.
type PostNamedEvent struct {
	Name, Reason, Message string
}

// CheckEventName asks whether an Event of a name exists. Its result is event.NameChecked.
type CheckEventName struct {
	Name string
}

// CancelWork ends the waits, the start hooks and the checks, because the shutdown begins.
type CancelWork struct{}

// WriteTerminationMessage has the result event.TerminationMessageWritten.
type WriteTerminationMessage struct {
	Cause cause.Cause
}

// RunHooks runs the cleanup hooks. Its result is event.HooksFinished.
type RunHooks struct {
	Reason   cause.Reason
	Deadline time.Time
	// CommandStatus is set if the exit of a sidecar's command is what ends the sidecar.
	CommandStatus *int
}

// RemoveClusters removes kind clusters. Its result is event.ClustersRemoved.
// In a sidecar's own daemon it kills the nodes, and then waits for ReleaseDaemon.
type RemoveClusters struct {
	Deadline      time.Time
	OwnDaemonOnly bool
}

// ReleaseDaemon says that no hook of the pod needs the sidecar's own daemon any more.
type ReleaseDaemon struct{}

// CancelCleanup ends the hooks and the removal.
type CancelCleanup struct{}

// StopProcesses sends SIGTERM to all other processes, and SIGKILL at the deadline.
// Its result is event.ProcessesStopped.
type StopProcesses struct {
	Deadline time.Time
}

// Exit ends the log, releases the state file, and exits. No effect follows it.
type Exit struct {
	Code int
	// Summary is nil for a launcher that logs none.
	Summary *Summary
	// Record is the last one. Its Verdict ends the log.
	Record record.Record
}

func (WaitForDependencies) isEffect()     {}
func (RunStartHooks) isEffect()           {}
func (Configure) isEffect()               {}
func (Preflight) isEffect()               {}
func (Diagnose) isEffect()                {}
func (CancelCheck) isEffect()             {}
func (Repair) isEffect()                  {}
func (StartJVM) isEffect()                {}
func (StopJVM) isEffect()                 {}
func (TerminateJVM) isEffect()            {}
func (FlushLog) isEffect()                {}
func (ReadSockets) isEffect()             {}
func (StartCommand) isEffect()            {}
func (TerminateCommand) isEffect()        {}
func (PingDaemon) isEffect()              {}
func (SyncState) isEffect()               {}
func (WatchAgent) isEffect()              {}
func (Sample) isEffect()                  {}
func (ListProcesses) isEffect()           {}
func (TuneForIdle) isEffect()             {}
func (ReadDeletionStatus) isEffect()      {}
func (ReadPod) isEffect()                 {}
func (DeletePod) isEffect()               {}
func (PostEvent) isEffect()               {}
func (PostNamedEvent) isEffect()          {}
func (CheckEventName) isEffect()          {}
func (ReadCPUWait) isEffect()             {}
func (CancelWork) isEffect()              {}
func (WriteTerminationMessage) isEffect() {}
func (RunHooks) isEffect()                {}
func (RemoveClusters) isEffect()          {}
func (ReleaseDaemon) isEffect()           {}
func (CancelCleanup) isEffect()           {}
func (StopProcesses) isEffect()           {}
func (Exit) isEffect()                    {}
func (Log) isEffect()                     {}
func (Pin) isEffect()                     {}
