// Package event lists what can happen to a launcher. The event loop takes nothing else.
//
// Most events are the result of an effect. The comment of each effect names its result.
package event

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Event is one of the types of this package.
//
//sumtype:decl
type Event interface {
	isEvent()
}

// Tick comes when the loop's deadline has come.
type Tick struct{}

// Signalled is a signal that asks the launcher to stop.
type Signalled struct {
	Signal cause.Signal
}

// Waiting says what holds up the agent's start. It is the cause to give if the time for the start runs out.
type Waiting struct {
	Cause cause.Cause
}

// StepDone ends one step of the agent's start. Cause is set if the step has failed.
type StepDone struct {
	Cause cause.Cause
	// Options are set by the last step, which reads the agent's files.
	Options AgentOptions
}

// AgentOptions are the parts of the agent's configuration that the machines decide by.
type AgentOptions struct {
	Name string
	// Reconnect is the limit for getting a lost connection back. Zero is no limit.
	Reconnect time.Duration
	// NoReconnect is the agent's -noReconnect. A WebSocket agent ignores it until it has connected.
	NoReconnect bool
	WebSocket   bool
	// OwnLogging means that the log may fall silent after the agent's first lines.
	OwnLogging bool
	// Variables go into the record.
	Variables map[string]string
}

// Checked has the result of preflight or of a diagnosis. Cause is set if that has found a failure.
type Checked struct {
	ID    int
	Cause cause.Cause
}

// Repaired says that the next JVM gets another jar or another Java. Cause is set if that has failed.
type Repaired struct {
	Cause cause.Cause
}

// JVMStarted says that Java runs. Tuned is set if it has options of the launcher's own, for a faster start.
type JVMStarted struct {
	Tuned bool
}

// JVMStartFailed says that Java could not be executed.
type JVMStartFailed struct {
	Cause cause.Cause
}

// Logged is something that the agent's log has told.
type Logged struct {
	Kind  agentlog.EventKind
	Cause cause.Cause
	// Sockets were read just after the line.
	Sockets Sockets
	// Ports goes with agentlog.Connected.
	Ports Ports
}

// LogFlushed says that all that the JVM had written has been passed on as events.
type LogFlushed struct{}

// SocketsRead has the JVM's sockets.
type SocketsRead struct {
	Sockets Sockets
}

// CPUWaitRead says how long the JVM has had to wait for the CPU so far. A time that is not known is 0.
type CPUWaitRead struct {
	// Runnable is the time for which its threads have waited for a processor.
	Runnable time.Duration
	// Throttled is the time in which the container has reached its CPU limit.
	Throttled time.Duration
}

// JVMExited says that the JVM is gone, and that its log has been read to the end.
type JVMExited struct {
	// Cause describes the exit as a crash. Its Status is the exit code.
	Cause cause.Cause
	// NoOOMKill is set if the cgroup's counter proves that the kernel has killed nothing.
	NoOOMKill bool
}

// CommandStartFailed says that a sidecar's command could not be executed.
type CommandStartFailed struct {
	Cause cause.Cause
}

// CommandStarted says that a sidecar's command runs.
type CommandStarted struct{}

// CommandExited has the exit status of a sidecar's command.
type CommandExited struct {
	Status int
}

// DaemonPinged says whether a Docker daemon below this sidecar has answered.
type DaemonPinged struct {
	Up bool
}

// StateSynced says what has come of writing this launcher's record and of reading the others.
type StateSynced struct {
	// ID is this launcher's, as the others see it.
	ID string
	// Saved is set if the others can read the record.
	Saved bool
	// NotShared says why the others cannot see this launcher, if they cannot.
	NotShared string
	// Known is false if the other records could not be read. Peers is then of no use.
	Known bool
	Peers []record.Peer
}

// AgentWatched says that the launcher holds an agent's file open. It will see that agent's exit, even after a wipe.
type AgentWatched struct{}

// AgentUnlocked has an agent's last record. Its launcher holds no lock on the file any more.
type AgentUnlocked struct {
	Agent record.Peer
}

// RequestError is a request to the API server that has failed. Without a failure, Message is empty.
type RequestError struct {
	Message string
	Hint    string
	// NoToken is set if this container cannot make any request.
	NoToken bool
	// Gone is set if the pod has been deleted already.
	Gone bool
	// Transient is set if another attempt may succeed. RetryAfter is the pause that the server asks for.
	Transient  bool
	RetryAfter time.Duration
}

// Failed reports whether there is an error.
func (e RequestError) Failed() bool {
	return e.Message != ""
}

// DeletionStatusRead says whether the pod is being deleted.
type DeletionStatusRead struct {
	Status record.DeletionStatus
	// Pod is nil unless the answer has the pod.
	Pod *policy.Pod
	Err RequestError
}

// PodRead is the result of a dry run of the pod's deletion.
type PodRead struct {
	// Pod is nil if the launcher may only evict it, since an eviction answers with no pod.
	Pod *policy.Pod
	Err RequestError
}

// PodDeleted is the result of one attempt to delete the pod.
type PodDeleted struct {
	Err RequestError
}

// Posted is the result of posting a Kubernetes Event.
type Posted struct {
	ID  string
	Err RequestError
}

// NameChecked says whether a Kubernetes Event of a name exists.
type NameChecked struct {
	Exists bool
	Err    RequestError
}

// TerminationMessageWritten comes whether or not the file could be written.
type TerminationMessageWritten struct{}

// HooksFinished has a line for each cleanup hook that has failed.
type HooksFinished struct {
	Failures []string
}

// ClustersRemoved says how many kind nodes are gone, and whether any removal has failed.
type ClustersRemoved struct {
	Nodes  int
	Failed bool
}

// ProcessesStopped says that no other process is left.
type ProcessesStopped struct{}

func (Tick) isEvent()                      {}
func (Signalled) isEvent()                 {}
func (Waiting) isEvent()                   {}
func (StepDone) isEvent()                  {}
func (Checked) isEvent()                   {}
func (Repaired) isEvent()                  {}
func (JVMStarted) isEvent()                {}
func (JVMStartFailed) isEvent()            {}
func (Logged) isEvent()                    {}
func (LogFlushed) isEvent()                {}
func (SocketsRead) isEvent()               {}
func (JVMExited) isEvent()                 {}
func (CommandStartFailed) isEvent()        {}
func (CommandStarted) isEvent()            {}
func (CommandExited) isEvent()             {}
func (DaemonPinged) isEvent()              {}
func (StateSynced) isEvent()               {}
func (AgentWatched) isEvent()              {}
func (AgentUnlocked) isEvent()             {}
func (DeletionStatusRead) isEvent()        {}
func (PodRead) isEvent()                   {}
func (PodDeleted) isEvent()                {}
func (NameChecked) isEvent()               {}
func (CPUWaitRead) isEvent()               {}
func (Posted) isEvent()                    {}
func (TerminationMessageWritten) isEvent() {}
func (HooksFinished) isEvent()             {}
func (ClustersRemoved) isEvent()           {}
func (ProcessesStopped) isEvent()          {}
