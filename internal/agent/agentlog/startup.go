package agentlog

import (
	"bytes"
	"strings"
)

// startup keeps the error that would explain a JVM that cannot start. It counts
// only if the JVM then exits: an error that Java outlives was not a usage error.
type startup struct {
	fatal Fault
	// lastLine is the JVM's reason, if its error is only a general one.
	lastLine []byte
	// over is set by the first connection.
	over bool
}

func (s *startup) remember(line []byte) {
	afterRootCause := bytes.HasPrefix(s.lastLine, []byte(causedBy)) && !bytes.HasPrefix(line, []byte(causedBy))
	isNoise := bytes.HasPrefix(line, []byte("Error: A fatal exception")) || bytes.Contains(line, []byte("Picked up "))
	if !afterRootCause && !isNoise {
		s.lastLine = append(s.lastLine[:0], line...)
	}
}

// note takes a line. Once the agent is set up, the JVM has accepted its options and the jar.
func (s *startup) note(previous, line string, setUp bool) {
	var found Fault
	found.note(line, true)
	switch {
	case s.over || setUp && found.Kind >= BadJar && found.Kind <= BadJavaAgent:
		return
	case strings.HasPrefix(line, "java -jar ") && strings.Contains(line, usage):
		found = usageFault(previous)
	case found.Kind != JVMFailed && !setUp:
		s.remember([]byte(line))
	}
	if found.Kind > s.fatal.Kind {
		s.fatal = found
	}
}

func (s *startup) verdict(exitCode int) (Fault, bool) {
	fatal := s.fatal
	if fatal.Kind == JVMFailed && len(s.lastLine) > 0 {
		fatal.Quote = strings.TrimPrefix(strings.TrimPrefix(string(s.lastLine), "Error: "), causedBy)
	}
	return fatal, fatal.Kind >= Usage || fatal.Kind != Unexplained && exitCode != 0
}

// usageFault is for the line that comes before the usage text.
func usageFault(complaint string) Fault {
	if strings.Contains(complaint, "No such file: /proc/") {
		return Fault{Kind: SecretUnreadable, Quote: complaint}
	}
	return Fault{Kind: Usage, Quote: complaint}
}
