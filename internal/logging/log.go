// Package logging writes the launcher's own lines and its child's output,
// without ever blocking on them.
package logging

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	name = "jnlp-launcher"
	// MessageLimit is the longest message in a line of the launcher's own.
	MessageLimit = 4096
	// FlushLimit bounds the wait for a log that nobody reads.
	FlushLimit = 500 * time.Millisecond
)

// Log writes records that are redacted, escaped and bounded.
type Log struct {
	Stdout, Stderr *Sink

	json    bool
	level   zerolog.Level
	secrets atomic.Pointer[redact.Secrets]
	pin     pin
}

// New returns a log that writes to stderr.
func New(stdout, stderr io.Writer, format config.LogFormat, level config.LogLevel) *Log {
	l := &Log{
		Stdout: NewSink(stdout),
		Stderr: NewSink(stderr),
		json:   format == config.LogJSON,
		level:  zerolog.Level(level),
	}
	l.secrets.Store(&redact.Secrets{})
	l.Stderr.notice = func(dropped int) []byte {
		return l.Warn().Int("droppedBytes", dropped).format(droppedMessage(dropped))
	}
	return l
}

// Hide adds secrets to those that are kept out of the log.
func (l *Log) Hide(secrets redact.Secrets) {
	for {
		old := l.secrets.Load()
		if l.secrets.CompareAndSwap(old, new(old.With(secrets))) {
			return
		}
	}
}

// Redact returns c without secrets, fit to leave the process.
func (l *Log) Redact(c cause.Cause) cause.Cause {
	c.Message = l.clean(c.Message, cause.MessageLimit)
	c.Hint = l.clean(c.Hint, cause.HintLimit)
	return c
}

// Clean returns text as one line without secrets.
func (l *Log) Clean(s string) string {
	return l.clean(s, MessageLimit)
}

// clean redacts before it cuts, or half a secret would get through.
func (l *Log) clean(s string, limit int) string {
	return text.Line(l.secrets.Load().String(s), limit)
}

// At begins a record at a level.
func (l *Log) At(level zerolog.Level) *Entry {
	return &Entry{log: l, level: level}
}

// Debug begins a record.
func (l *Log) Debug() *Entry { return l.At(zerolog.DebugLevel) }

// Info begins a record.
func (l *Log) Info() *Entry { return l.At(zerolog.InfoLevel) }

// Warn begins a record.
func (l *Log) Warn() *Entry { return l.At(zerolog.WarnLevel) }

// Error begins a record.
func (l *Log) Error() *Entry { return l.At(zerolog.ErrorLevel) }

// Last ends the log with c. A failure is printed at every level, and in text
// as two bare lines, since Jenkins shows just the tail of a container's log.
func (l *Log) Last(c cause.Cause) {
	switch {
	case !c.Failed():
		l.Info().Cause(c)
	case l.json:
		l.Stderr.Line(l.Error().Reason(c.Reason).Hint(c.Hint).format(c.Message))
	default:
		l.Stderr.Line([]byte(l.Redact(c).String() + "\n"))
	}
	l.Flush()
}

// Flush writes what is queued, if anybody reads it.
func (l *Log) Flush() {
	l.Stderr.Flush(FlushLimit)
}
