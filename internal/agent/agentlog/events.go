// Package agentlog turns the output of the Jenkins agent into typed events.
//
// Plugins, Java agents and builds write to the same streams. So an event is
// evidence, and what it proves is for package supervise to say.
package agentlog

// EventKind is a change in the agent's state.
type EventKind int

// What the agent's log can tell.
const (
	// Readable: the log is on, and its records can be told apart.
	Readable EventKind = iota + 1
	// Attempting: an attempt to connect has begun.
	Attempting
	// Handshaking: the controller has accepted the socket. It comes with a Fault that says where that is.
	Handshaking
	// AttemptFailed comes with a Fault.
	AttemptFailed
	// Connected comes with the Host and Port of the agent port, if the agent named them.
	Connected
	// Incompatible: the agent cannot load a class. It comes with a Fault.
	Incompatible
	Disconnected
	// Dismissed: Jenkins has turned reconnects off, as the build is over.
	Dismissed
	// BailedOut: -noReconnectAfter has run out.
	BailedOut
	// OutOfMemory comes with a Fault that quotes the error.
	OutOfMemory
)

// Event is one thing that the agent's log told.
type Event struct {
	Kind       EventKind
	Fault      Fault
	Host, Port string
}
