package effect

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Level is the level of a log record.
type Level string

// The levels.
const (
	Debug Level = "debug"
	Info  Level = "info"
	Warn  Level = "warn"
	Error Level = "error"
)

// Log writes one record to the log.
type Log struct {
	Level   Level
	Reason  cause.Reason
	Message string
	Hint    string

	// These are further fields of a JSON log. They are left out if they are empty.
	Pod       string
	Agent     string
	Incident  string
	Container string
	Numbers   []Number
}

// Number is a numeric field of a log record.
type Number struct {
	Key   string
	Value int64
}

// Log asks for a record that has only a message.
func (q *Queue) Log(level Level, message string) {
	q.Add(Log{Level: level, Message: message})
}

// LogCause asks for a record that tells of a cause.
func (q *Queue) LogCause(level Level, c cause.Cause) {
	q.Add(Log{Level: level, Reason: c.Reason, Message: c.Message, Hint: c.Hint})
}

// Pin logs a cause, and keeps it within the last lines of the log. Without a cause it ends that.
type Pin struct {
	Cause cause.Cause
}

// Summary is what an agent tells of its life, so that a fleet can be counted.
// A pointer is nil if its value is not known.
type Summary struct {
	Agent    string
	BuildURL string

	// UntilConnected is the time from the start to the first connection.
	UntilConnected *time.Duration
	Connected      time.Duration
	Drain          *time.Duration
	Shutdown       time.Duration

	Attempts    int
	Reconnects  int
	Restarts    int
	LastFailure cause.Reason

	OOMKills     *int64
	HooksFailed  int
	NodesRemoved int

	// Records are those of the pod's launchers, from which its report is made.
	Records []record.Record
}
