package logging

import (
	"bytes"
	"sync"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// repeatAfter keeps a cause within the 30 lines that Jenkins shows of a
// container's log, with room for the lines that its shutdown begins with.
const repeatAfter = 25

// pin is a cause that stays in sight.
type pin struct {
	mu    sync.Mutex
	cause cause.Cause
	// below counts the lines since it was last logged.
	below int
}

// Pin logs c, and logs it again whenever other lines have pushed it up too far.
// The zero cause ends that. A cause that is in sight already is logged at debug level only.
func (l *Log) Pin(c cause.Cause) {
	l.pin.mu.Lock()
	changed := l.pin.cause.Message != c.Message
	l.pin.cause = c
	l.pin.mu.Unlock()
	switch {
	case !c.Failed():
	case changed:
		l.showPinned(c)
	default:
		l.Debug().Cause(c)
	}
}

func (l *Log) showPinned(c cause.Cause) {
	l.pin.mu.Lock()
	defer l.pin.mu.Unlock()
	l.pin.below = 0
	if l.level <= zerolog.WarnLevel {
		l.Stderr.Line(l.Warn().Reason(c.Reason).Hint(c.Hint).format(c.Message))
	}
}

// Relay passes a child's output on to one of the log's sinks.
func (l *Log) Relay(sink *Sink, data []byte) {
	sink.Relay(data)
	l.wrote(data)
}

func (l *Log) wrote(data []byte) {
	l.pin.mu.Lock()
	c := l.pin.cause
	if c.Failed() {
		l.pin.below += bytes.Count(data, []byte{'\n'})
	}
	due := c.Failed() && l.pin.below >= repeatAfter && bytes.HasSuffix(data, []byte{'\n'})
	l.pin.mu.Unlock()
	if due {
		l.showPinned(c)
	}
}
