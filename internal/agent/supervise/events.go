// Package supervise decides whether to retry, wait or give up. Its Machine is a
// pure function of events and time: it starts nothing, and reads no clock.
package supervise

import (
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

// Limits are the user's settings. A zero duration is no limit.
type Limits struct {
	Connect, Outage, Reconnect time.Duration
	// Refusal holds until the first connection, and RefusalConnected after it.
	Refusal, RefusalConnected time.Duration
	MaxRestarts               int
	// KillRestarts is for a connected JVM that dies of SIGKILL, and not for lack of memory.
	KillRestarts int

	// EventAfter is how long a cause stands before it gets an Event.
	EventAfter time.Duration

	// Prepare asks for the waits and the start hooks, which share Start.
	Prepare bool
	Start   time.Duration
	// Drain is how long a connected agent goes on after SIGTERM; zero is not at all. Shutdown is the time to leave after that.
	Drain, Shutdown time.Duration
	// NoReconnect is the agent's -noReconnect. A WebSocket agent ignores it
	// until it has connected.
	NoReconnect, WebSocket bool
	// OwnLogging means that the log may fall silent after the agent's first lines.
	OwnLogging bool
}

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	// Tick: the Deadline has come. The first event is a Tick too.
	Tick EventKind = iota
	// Checked answers a Probe or a Diagnose, with its ID and any failure.
	Checked
	// StartedWithArchive and StartFailed may answer an action that starts the JVM.
	StartedWithArchive
	StartFailed
	// Logged is an event of the agent's Log, with the Cause of any fault.
	Logged
	// Exited: the JVM is gone and its log is read. Cause words it as a crash.
	Exited
	// Signalled: the launcher has received Signal.
	Signalled
	// CaughtUp answers CatchUp.
	CaughtUp
	// Pending is the Cause to give if the time for a Wait or for RunStartHooks runs out.
	Pending
	// Done answers a Wait or RunStartHooks, with any failure.
	Done
	// Answered brings an Answer after an Ask.
	Answered
)

// Socket is what the kernel shows of the sockets that the JVM had when it logged Connected.
type Socket int

// The states of a connection's sockets.
const (
	// SocketUnseen: there is none to watch, so the log decides alone.
	SocketUnseen Socket = iota
	// SocketOpen: one of them is established.
	SocketOpen
	// SocketUnread: it is established and has data waiting, but nothing has been read since the last look.
	SocketUnread
	// SocketReplaced: none is, but another to the same peer is.
	SocketReplaced
	// SocketDialing: the JVM has none to that peer, but is at work on a new one.
	SocketDialing
	SocketClosed
)

// Event is something that happened.
type Event struct {
	Kind   EventKind
	ID     int
	Log    agentlog.EventKind
	Signal syscall.Signal
	Cause  cause.Cause
	Answer record.DeletionStatus
	// Socket goes with every event. With Connected it is about the connection
	// before, and Watched says whether the new one's sockets were found.
	Socket  Socket
	Watched bool
	// NewJar goes with a failure that the controller's own jar would cure, if the launcher may fetch that.
	NewJar bool
	// NoOOMKill goes with Exited: the cgroup's counter proves that the kernel has killed nothing.
	NoOOMKill bool
}

// LogEvent returns the event for something that an agent has logged.
func LogEvent(agent *spec.Agent, e agentlog.Event) Event {
	event := Event{Kind: Logged, Log: e.Kind}
	if e.Fault != (agentlog.Fault{}) || e.Kind == agentlog.AttemptFailed {
		event.Cause = explain.Fault(agent, e.Fault)
	}
	return event
}

// ActionKind says what to do.
type ActionKind int

// The kinds of action. There is at most one check under way, so each Probe or
// Diagnose makes any earlier one obsolete.
const (
	// Probe runs preflight.
	Probe ActionKind = iota
	// Diagnose looks into the Cause that Java logged.
	Diagnose
	// Start starts the JVM, and Trial starts it although preflight fails.
	Start
	Trial
	// StartWithoutArchive starts the JVM again, and gives up the start-up archive for good.
	StartWithoutArchive
	// Stop ends the JVM. An Exited event must follow.
	Stop
	// CatchUp reads what the JVM has written so far.
	CatchUp
	// Report tells of a failure that is not final.
	Report
	// Post asks for an Event about a Cause that has stood for a while.
	Post
	// Up tells of a connection. Cause is what preflight had against it, if anything.
	Up
	// Down tells of a connection that is lost.
	Down
	// Wait waits for the dependencies, and RunStartHooks follows it.
	Wait
	RunStartHooks
	// Ask finds out why SIGTERM has come, again and again until the end.
	Ask
	// Drain tells that the build may go on.
	Drain
	// End is the verdict. No action follows it.
	End
)

// Action is something to do.
type Action struct {
	Kind  ActionKind
	ID    int
	Cause cause.Cause
}
