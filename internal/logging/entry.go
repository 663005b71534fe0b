package logging

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Entry is one record on its way to the log. It stands in front of zerolog's
// event because a secret must be masked before it is escaped.
type Entry struct {
	log        *Log
	level      zerolog.Level
	reason     cause.Reason
	hint, hook string
	fields     []field
}

type field struct {
	key, text string
	addTo     func(*zerolog.Event)
}

// Reason sets the record's reason.
func (e *Entry) Reason(reason cause.Reason) *Entry {
	e.reason = reason
	return e
}

// Hint says what to change.
func (e *Entry) Hint(hint string) *Entry {
	e.hint = hint
	return e
}

// Hook names the hook that the record is about.
func (e *Entry) Hook(name string) *Entry {
	e.hook = name
	return e
}

// Str adds a string field, unless the value is empty.
func (e *Entry) Str(key, value string) *Entry {
	if value == "" {
		return e
	}
	value = e.log.clean(value, MessageLimit)
	shown := value
	if strings.ContainsAny(value, ` "=\`) {
		shown = strconv.Quote(value)
	}
	return e.add(key, shown, func(event *zerolog.Event) { event.Str(key, value) })
}

// Int adds a whole number.
func (e *Entry) Int(key string, value int) *Entry {
	return e.add(key, strconv.Itoa(value), func(event *zerolog.Event) { event.Int(key, value) })
}

// Seconds adds a duration as a number of seconds, exact to the millisecond.
func (e *Entry) Seconds(key string, value time.Duration) *Entry {
	seconds := float64(value.Milliseconds()) / 1000
	asText := strconv.FormatFloat(seconds, 'f', -1, 64)
	return e.add(key, asText, func(event *zerolog.Event) { event.Float64(key, seconds) })
}

// List adds a list of objects, which must hold no secret. A text log has the short form instead, unless that is empty.
func List[T any](e *Entry, key string, list []T, short string) {
	if e.log.json {
		e.add(key, "", func(event *zerolog.Event) { event.Interface(key, list) })
	} else {
		e.Str(key, short)
	}
}

func (e *Entry) add(key, shown string, addTo func(*zerolog.Event)) *Entry {
	e.fields = append(e.fields, field{key, shown, addTo})
	return e
}

// Msg logs the record. A text log leaves out the typed fields, which the message repeats.
func (e *Entry) Msg(message string) {
	if e.level >= e.log.level {
		e.write(message)
	}
}

func (e *Entry) write(message string) {
	line := e.format(message)
	e.log.Stderr.Line(line)
	e.log.wrote(line)
}

// Msgf is Msg with a format.
func (e *Entry) Msgf(format string, args ...any) {
	e.Msg(fmt.Sprintf(format, args...))
}

// Fields logs a record whose content is its fields, in a text log as key=value.
// Queries rest on such a record, so it is logged at every level but "disabled".
func (e *Entry) Fields(message string) {
	if !e.log.json {
		message += " reason=" + string(e.reason)
		e.reason = ""
		for _, f := range e.fields {
			message += " " + f.key + "=" + f.text
		}
	}
	if e.log.level != zerolog.Disabled {
		e.write(message)
	}
}

// Cause logs the record with the reason, the message and the hint of c.
func (e *Entry) Cause(c cause.Cause) {
	e.Reason(c.Reason).Hint(c.Hint).Msg(c.Message)
}

func (e *Entry) format(message string) []byte {
	now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	message = e.log.clean(message, MessageLimit)
	hint := e.log.clean(e.hint, cause.HintLimit)
	hook := text.Excerpt(e.log.clean(e.hook, MessageLimit))
	var line bytes.Buffer
	if e.log.json {
		logger := zerolog.New(&line)
		event := logger.Log().Str("time", now).Str("level", e.level.String()).Str("logger", name).
			Str("reason", string(e.reason)).Str("message", message).Str("hint", hint).Str("hook", hook)
		for _, f := range e.fields {
			f.addTo(event)
		}
		event.Send()
		return line.Bytes()
	}
	fmt.Fprintf(&line, "%s %s %-5s ", now, name, strings.ToUpper(e.level.String()))
	if hook != "" {
		fmt.Fprintf(&line, "hook %s: ", hook)
	}
	if e.reason != "" {
		fmt.Fprintf(&line, "%s: ", e.reason)
	}
	line.WriteString(message)
	if hint != "" {
		fmt.Fprintf(&line, " (hint: %s)", hint)
	}
	return append(line.Bytes(), '\n')
}
