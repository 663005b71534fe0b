package agentlog

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// LineLimit is how much of each line the parser looks at.
const LineLimit = 8 << 10

// The words that mark the agent's progress.
const (
	settingUp    = "Setting up "
	connected    = "Connected"
	terminated   = "Terminated"
	dismissed    = "Disabled agent engine reconnects."
	locating     = "Locating server among"
	reconnecting = "Performing onReconnect operation"
	bailingOut   = "Bailing out after"
	waiting      = " before retry"
	discovered   = "Agent discovery successful"
	connectingTo = "Connecting to "
	stackStarts  = "Waiting for ProtocolStack to start"
	trying       = "Trying protocol"
	socketOpen   = "WebSocket connection open"
	skipping     = "Server reports protocol"
	usage        = ".jar [options...]"
	exception    = "Exception"
	causedBy     = "Caused by: "
	outOfMemory  = "java.lang.OutOfMemoryError"
	noThread     = "unable to create native thread"
	// jnlpFailed is a bare line. With -jnlpUrl it comes before the agent is set up.
	jnlpFailed = "Failed to obtain "
)

var (
	// markers lists the words that the parser reacts to, beside the patterns. A line with none of them is skipped.
	markers = []string{
		settingUp, connected, terminated, dismissed, locating, reconnecting, bailingOut, waiting, discovered,
		connectingTo, trying, stackStarts, socketOpen, skipping, usage, exception, causedBy, outOfMemory, jnlpFailed,
	}
	// failureMarkers end an attempt. Its stack trace may follow them.
	failureMarkers = []string{
		"Could not locate server among", "reconnect rejected, sleeping", "login is not ready",
		"Failed to connect: ", "Will try again",
	}
)

// Parser follows the output of one JVM.
type Parser struct {
	name string
	emit func(Event)

	mu      sync.Mutex
	streams []*Stream
	// log is the stream that has the agent's records, once that is known.
	log    *Stream
	format format
	start  startup
	closed bool

	fault   Fault
	failing bool // the attempt has failed, and its stack trace may follow
	// Older agents log a failure at the agent port only after their sleep, as
	// they try again. It counts if no progress follows at once.
	retrying bool
}

// NewParser returns a parser for the agent of a name, which calls emit with each event.
func NewParser(name string, emit func(Event)) *Parser {
	return &Parser{name: name, emit: emit}
}

// Stream is one of the JVM's outputs.
type Stream struct {
	parser   *Parser
	lines    text.Lines
	previous []byte
}

// Stream adds an output.
func (p *Parser) Stream() *Stream {
	s := &Stream{parser: p}
	s.lines = text.Lines{Limit: LineLimit, Each: s.line}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams = append(p.streams, s)
	return s
}

// Write takes the next piece of output. It never fails.
func (s *Stream) Write(data []byte) (int, error) {
	s.parser.mu.Lock()
	defer s.parser.mu.Unlock()
	if s.parser.closed {
		return len(data), nil
	}
	return s.lines.Write(data)
}

// Idle says that the output has paused, so that a record in progress is whole.
func (s *Stream) Idle() {
	p := s.parser
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed && s.hasLog() {
		p.failing = p.failing || p.retrying
		p.endRecord()
	}
}

// Close says that the JVM has exited. Older agents, and any that cannot start,
// end on an error with no message to mark it.
func (p *Parser) Close(exitCode int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.streams {
		s.lines.Flush()
	}
	if fatal, found := p.start.verdict(exitCode); found {
		p.emit(Event{Kind: AttemptFailed, Fault: fatal})
	} else if p.failing || p.fault.Kind != Unexplained && exitCode != 0 {
		p.fail()
	}
	p.closed = true
}

func (s *Stream) hasLog() bool {
	return s.parser.log == nil || s.parser.log == s
}

func (s *Stream) line(line []byte) {
	p := s.parser
	switch {
	case bytes.HasPrefix(line, []byte("\tat ")):
	case len(bytes.TrimSpace(line)) == 0:
		if s.hasLog() {
			p.endRecord()
		}
	case knownWords().mayMatch(line):
		p.parse(s, string(s.previous), string(line))
	case p.log == nil:
		p.start.remember(line)
	}
	s.previous = append(s.previous[:0], line...)
}

func (p *Parser) parse(s *Stream, previous, line string) {
	if at := strings.Index(line, outOfMemory); at >= 0 {
		fault := Fault{Kind: NoMemory, Quote: line[at:]}
		if strings.Contains(line, noThread) {
			fault.Kind = NoThreads
		}
		p.emit(Event{Kind: OutOfMemory, Fault: fault})
	}
	switch {
	case p.log == nil && p.setUp(s, previous, line):
	case !s.hasLog():
		p.start.note(previous, line, true)
	case p.stateMessage(previous, line):
	default:
		p.start.note(previous, line, p.log != nil)
		p.evidence(line)
	}
}

func (p *Parser) setUp(s *Stream, previous, line string) bool {
	modern := strings.Replace(line, settingUp+"slave: ", settingUp+"agent: ", 1)
	before, after, found := strings.Cut(modern, settingUp+"agent: ")
	if !found {
		return false
	}
	p.progress(Fault{})
	// A format with no line ends runs its records together.
	runTogether := strings.Contains(after, "Using Remoting version") || strings.Contains(after, locating)
	if !runTogether && len(line) < LineLimit {
		p.log = s
		p.format = learnFormat(previous, before, after, p.name)
		p.emit(Event{Kind: Readable})
	}
	return true
}

// stateMessage takes the messages that change the agent's state, which count only as a record of its own.
func (p *Parser) stateMessage(previous, line string) bool {
	starts := func(words string) bool {
		_, ok := p.format.starts(line, words)
		return ok
	}
	switch {
	case p.format.is(line, dismissed): // the plugin logs it, under a name of its own
		p.emit(Event{Kind: Dismissed})
	case !p.format.fromAgent(previous, line):
		return false
	case p.format.is(line, connected):
		p.emit(Event{Kind: Connected, Host: p.fault.Host, Port: p.fault.Port})
		p.progress(Fault{})
		p.start.over = true
	case p.format.is(line, terminated):
		p.progress(Fault{})
		p.emit(Event{Kind: Disconnected})
	case starts(locating) || starts(reconnecting):
		p.endRecord()
		p.progress(Fault{})
		p.emit(Event{Kind: Attempting})
	case starts(bailingOut):
		p.endRecord()
		p.emit(Event{Kind: BailedOut})
	default:
		return false
	}
	return true
}

// progress forgets the errors that the agent has outlived.
func (p *Parser) progress(kept Fault) {
	p.fault = kept
	p.failing = false
	p.retrying = false
	p.start.fatal = Fault{}
}

func (p *Parser) endRecord() {
	if p.failing {
		p.fail()
	}
}

func (p *Parser) fail() {
	p.emit(Event{Kind: AttemptFailed, Fault: p.fault})
	p.progress(Fault{AtPort: p.retrying})
}

// evidence gathers what a line says about the attempt.
func (p *Parser) evidence(line string) {
	has := func(words string) bool { return strings.Contains(line, words) }
	switch {
	case has(classVersionError) && p.start.over:
		var fault Fault
		fault.note(line, false)
		p.emit(Event{Kind: Incompatible, Fault: fault})
		return
	case has("Waiting ") && has(waiting):
		p.endRecord()
		return
	case has(discovered):
		p.progress(Fault{AtPort: true})
	case p.retrying && (has(trying) || has(skipping)):
		p.progress(Fault{AtPort: true, Host: p.fault.Host, Port: p.fault.Port})
	case has(connectingTo) && p.fault.AtPort:
		address := wordAfter(line, connectingTo)
		colon := strings.LastIndexByte(address, ':')
		p.fault.Host = address[:max(colon, 0)]
		p.fault.Port = address[colon+1:]
		p.retrying = has("(retrying:")
	case has(" is not reachable on host "):
		p.fault.AtPort = true
		p.fault.Host = wordAfter(line, " on host ")
		p.fault.Port = wordAfter(line, " provided port:")
	}
	// A recent agent names the protocol before the address, so the address is known only when the protocol starts.
	if has(trying) || has(stackStarts) || has(socketOpen) {
		p.emit(Event{Kind: Handshaking, Fault: Fault{AtPort: !has(socketOpen), Host: p.fault.Host, Port: p.fault.Port}})
	}
	if jnlp := p.log == nil && strings.HasPrefix(line, jnlpFailed); jnlp || slices.ContainsFunc(failureMarkers, has) {
		p.endRecord()
		if jnlp {
			p.emit(Event{Kind: Readable})
		}
		p.failing = true
	}
	p.fault.note(line, false)
	p.fault.noteRootCause(line)
}

// wordAfter returns the word that follows prefix in a line of the log, in any log format.
func wordAfter(line, prefix string) string {
	_, rest, _ := strings.Cut(line, prefix)
	return rest[:strings.IndexAny(rest+" ", " \"<\x1b")]
}
