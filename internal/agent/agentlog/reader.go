// Package agentlog turns the output of the Jenkins agent into typed events.
package agentlog

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// LineLimit is how much of each line the reader looks at.
const LineLimit = 8 << 10

// EventKind is a change in the agent's state.
type EventKind int

// What the agent's log can tell.
const (
	// Readable: the log is on, and its records can be told apart.
	Readable EventKind = iota + 1
	// Attempting: an attempt to connect has begun.
	Attempting
	// AttemptFailed comes with a Fault.
	AttemptFailed
	Connected
	// Incompatible: a connected agent cannot load a class. It comes with a Fault.
	Incompatible
	Disconnected
	// Dismissed: Jenkins has turned reconnects off, as the build is over.
	Dismissed
	// BailedOut: -noReconnectAfter has run out.
	BailedOut
)

// Event is one thing that the agent's log told.
type Event struct {
	Kind  EventKind
	Fault Fault
}

// Reader follows one output stream of the agent.
//
// Missing "Connected" would end a healthy agent, and so would a false
// "Terminated". So the first is matched loosely and the second strictly.
type Reader struct {
	lines text.Lines
	emit  func(Event)

	connected bool
	frame     string // of the line that said so
	previous  []byte
	fault     Fault
	failing   bool // the attempt has failed, and its stack trace may follow
	// Older agents log a failure at the agent port only after their sleep, as
	// they try again. It counts if no progress follows at once.
	retrying bool
}

// NewReader returns a reader that calls emit with each piece of event.
func NewReader(emit func(Event)) *Reader {
	r := &Reader{emit: emit}
	r.lines = text.Lines{Limit: LineLimit, Each: r.line}
	return r
}

// Write takes the next piece of output. It never fails.
func (r *Reader) Write(data []byte) (int, error) {
	return r.lines.Write(data)
}

// Idle says that the output has paused, so that a record in progress is whole.
func (r *Reader) Idle() {
	r.failing = r.failing || r.retrying
	r.endRecord()
}

func (r *Reader) endRecord() {
	if r.failing {
		r.fail()
	}
}

// Close says that the agent has exited. Older ones, and any that cannot start,
// end on an error with no message to mark it.
func (r *Reader) Close(exitCode int) {
	r.lines.Flush()
	if r.failing || r.fault.Kind >= Usage || r.fault.Kind != Unexplained && exitCode != 0 {
		r.fail()
	}
}

func (r *Reader) fail() {
	r.emit(Event{Kind: AttemptFailed, Fault: r.fault})
	r.fault, r.failing, r.retrying = Fault{AtPort: r.retrying}, false, false
}

func (r *Reader) line(line []byte) {
	switch {
	case has(line, "Disabled agent engine reconnects."):
		r.emit(Event{Kind: Dismissed})
	case r.terminated(line):
		r.connected = false
		r.emit(Event{Kind: Disconnected})
	case !r.connected:
		r.connecting(line)
	case has(line, classVersionError):
		var fault Fault
		fault.note(string(line))
		r.emit(Event{Kind: Incompatible, Fault: fault})
	}
}

func (r *Reader) setUp(line []byte) {
	// A format with no line ends runs its records together.
	if !has(line, "Using Remoting version") && !has(line, "Locating server") && len(line) < LineLimit {
		r.emit(Event{Kind: Readable})
	}
}

// frame returns what the log format puts around a message, as far as that is
// the same for each record: a short prefix whole, else the nearest bytes.
func frame(line []byte, message string) (around string, found bool) {
	const short, nearest = 20, 2
	before, after, found := bytes.Cut(line, []byte(message))
	if !found {
		return "", false
	}
	if len(before) > short || bytes.ContainsAny(before, "0123456789") {
		before = before[max(len(before)-nearest, 0):]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '0'
		}
		return r
	}, string(before)+"\n"+string(after[:min(len(after), nearest)])), true
}

// terminated tells the agent's one-word message from the same word in a
// sentence, a stack trace or a shell's report: it is framed as "Connected" was.
func (r *Reader) terminated(line []byte) bool {
	around, found := frame(line, "Terminated")
	return found && r.connected && around == r.frame
}

func saysConnected(line []byte) bool {
	return has(line, "Connected") && !has(line, "ConnectedException") && !has(line, "Unknown client name")
}

func (r *Reader) connecting(line []byte) {
	switch {
	case len(bytes.TrimSpace(line)) == 0:
		r.endRecord()
	case bytes.HasPrefix(line, []byte("\tat ")):
	case has(line, "Setting up agent") || has(line, "Setting up slave"):
		r.setUp(line)
	case saysConnected(line):
		r.connected, r.fault, r.failing, r.retrying = true, Fault{}, false, false
		r.frame, _ = frame(line, "Connected")
		r.emit(Event{Kind: Connected})
	case has(line, "Locating server among") || has(line, "Performing onReconnect operation"):
		r.endRecord()
		r.fault = Fault{}
		r.emit(Event{Kind: Attempting})
	case has(line, "Bailing out after"):
		r.endRecord()
		r.emit(Event{Kind: BailedOut})
	case has(line, "Waiting ") && has(line, " before retry"):
		r.endRecord()
	case has(line, "Agent discovery successful"):
		r.fault = Fault{AtPort: true}
	case r.retrying && (has(line, "Trying protocol") || has(line, "Server reports protocol")):
		r.fault, r.retrying = Fault{AtPort: true, Host: r.fault.Host, Port: r.fault.Port}, false
	case has(line, "java -jar agent.jar [options...]") || has(line, "java -jar slave.jar [options...]"):
		r.fault = usageFault(string(r.previous))
	default:
		r.previous = append(r.previous[:0], line...)
		r.evidence(string(line))
	}
}

func (r *Reader) evidence(line string) {
	if _, rest, ok := strings.Cut(line, "Connecting to "); ok && r.fault.AtPort {
		address := strings.Clone(wordAfter(rest, ""))
		colon := strings.LastIndexByte(address, ':')
		r.fault.Host, r.fault.Port, r.retrying = address[:max(colon, 0)], address[colon+1:], strings.Contains(rest, "(retrying:")
	}
	if strings.Contains(line, " is not reachable on host ") {
		r.fault.AtPort, r.fault.Host, r.fault.Port = true, wordAfter(line, " on host "), wordAfter(line, " provided port:")
	}
	for _, end := range []string{
		"Could not locate server among", "reconnect rejected, sleeping", "login is not ready", "Failed to connect: ", "Will try again",
	} {
		if strings.Contains(line, end) {
			r.endRecord()
			r.failing = true
			break
		}
	}
	r.fault.note(line)
}

// wordAfter returns the word that follows prefix in a line of the log, in any log format.
func wordAfter(line, prefix string) string {
	_, rest, _ := strings.Cut(line, prefix)
	return rest[:strings.IndexAny(rest+" ", ` "<`)]
}

func has(line []byte, words string) bool {
	return bytes.Contains(line, []byte(words))
}
