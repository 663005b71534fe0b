// Package logging writes the launcher's own lines and its child's output,
// without ever blocking on them.
package logging

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	name = "jnlp-launcher"
	// MessageLimit is the longest message in a line of the launcher's own.
	MessageLimit = 4096
	flushLimit   = 500 * time.Millisecond
)

// Log is a zerolog logger whose lines are redacted, escaped and bounded. Of an
// event's fields it shows reason, hint and hook.
type Log struct {
	zerolog.Logger
	Stdout, Stderr *Sink

	json    bool
	secrets atomic.Pointer[redact.Secrets]
}

// New returns a log that writes to stderr.
func New(stdout, stderr io.Writer, format config.LogFormat, level config.LogLevel) *Log {
	l := &Log{Stdout: NewSink(stdout), Stderr: NewSink(stderr), json: format == config.LogJSON}
	l.Logger = zerolog.New(formatter{l}).Level(zerolog.Level(level))
	l.Hide(redact.Secrets{})
	l.Stderr.notice = func(dropped int) []byte {
		return l.format(record{Level: zerolog.LevelWarnValue, Message: droppedMessage(dropped)})
	}
	return l
}

// Hide sets the secrets to keep out of the log.
func (l *Log) Hide(secrets redact.Secrets) {
	l.secrets.Store(&secrets)
}

// Redact returns c without secrets, fit to leave the process.
func (l *Log) Redact(c cause.Cause) cause.Cause {
	secrets := l.secrets.Load()
	c.Message = text.Line(secrets.String(c.Message), cause.MessageLimit)
	c.Hint = text.Line(secrets.String(c.Hint), cause.HintLimit)
	return c
}

// Cause logs c at a level.
func (l *Log) Cause(level zerolog.Level, c cause.Cause) {
	l.WithLevel(level).Str("reason", string(c.Reason)).Str("hint", c.Hint).Msg(c.Message)
}

// Last ends the log with c. A failure is printed at every level, and in text
// as two bare lines, since Jenkins shows just the tail of a container's log.
func (l *Log) Last(c cause.Cause) {
	l.Stdout.Flush(flushLimit)
	switch {
	case !c.Failed():
		l.Cause(zerolog.InfoLevel, c)
	case l.json:
		l.Stderr.Line(l.format(record{Level: zerolog.LevelErrorValue, Reason: string(c.Reason), Message: c.Message, Hint: c.Hint}))
	default:
		l.Stderr.Line([]byte(l.Redact(c).String() + "\n"))
	}
	l.Flush()
}

// Flush writes what is queued, if anybody reads it.
func (l *Log) Flush() {
	l.Stderr.Flush(flushLimit)
}

// record has the fields of every JSON line.
type record struct {
	Time    string `json:"time"`
	Level   string `json:"level"`
	Logger  string `json:"logger"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	Hook    string `json:"hook"`
}

// formatter takes zerolog's events. It decodes them because a secret must be
// masked before it is escaped.
type formatter struct{ log *Log }

func (f formatter) Write(event []byte) (int, error) {
	var r record
	if err := json.Unmarshal(event, &r); err != nil {
		return 0, fmt.Errorf("cannot decode a log event: %w", err)
	}
	f.log.Stderr.Line(f.log.format(r))
	return len(event), nil
}

func (l *Log) format(r record) []byte {
	secrets := l.secrets.Load()
	r.Time, r.Logger = time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), name
	r.Message = text.Line(secrets.String(r.Message), MessageLimit)
	r.Hint = text.Line(secrets.String(r.Hint), cause.HintLimit)
	r.Hook = text.Excerpt(r.Hook)
	if l.json {
		line, _ := json.Marshal(r) // strings always encode
		return append(line, '\n')
	}
	line := fmt.Appendf(nil, "%s %s %-5s ", r.Time, name, strings.ToUpper(r.Level))
	if r.Hook != "" {
		line = fmt.Appendf(line, "hook %s: ", r.Hook)
	}
	if r.Reason != "" {
		line = fmt.Appendf(line, "%s: ", r.Reason)
	}
	line = append(line, r.Message...)
	if r.Hint != "" {
		line = fmt.Appendf(line, " (hint: %s)", r.Hint)
	}
	return append(line, '\n')
}
