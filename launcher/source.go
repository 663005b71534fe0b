package launcher

import (
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// eventSource puts signals, results and ticks into one order.
type eventSource struct {
	init    *signals.Init
	results <-chan result
	// Each of these is nil once its signal has been passed on.
	signalled, interrupted <-chan struct{}
	// delayed is a result that waits for a signal to go first.
	delayed *result
}

// next waits for the next event. At the deadline that is a Tick.
func (s *eventSource) next(deadline timer.Timer) result {
	if s.delayed != nil {
		next := *s.delayed
		s.delayed = nil
		return next
	}
	next := s.wait(deadline)
	if s.signalled == nil || s.init.Signal() == 0 {
		return next
	}
	// A signal comes before any event that it may have caused.
	s.delayed = &next
	s.signalled = nil
	if s.init.Signal() == syscall.SIGTERM {
		s.interrupted = s.init.Interrupted()
	}
	return result{event: event.Signalled{Signal: cause.Signal(s.init.Signal())}}
}

func (s *eventSource) wait(deadline timer.Timer) result {
	var due <-chan time.Time
	if deadline.IsSet() {
		due = time.After(time.Until(deadline.Time()))
	}
	select {
	case next := <-s.results:
		return next
	case <-s.interrupted:
		s.interrupted = nil
		return result{event: event.Signalled{Signal: cause.SIGINT}}
	case <-s.signalled:
	case <-due:
	}
	return result{event: event.Tick{}}
}
