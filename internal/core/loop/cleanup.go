package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/shutdown"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// cleanupRole is the cleanup command. It has no work but the first step of the shutdown.
type cleanupRole struct {
	*Loop
}

func (c *cleanupRole) handle(_ time.Time, e event.Event) {
	if _, signalled := e.(event.Signalled); signalled {
		c.out.Add(effect.CancelCleanup{})
	}
}

func (*cleanupRole) step(time.Time) {}

func (*cleanupRole) deadline() timer.Timer {
	return timer.Never()
}

func (*cleanupRole) ending() (shutdown.Ending, bool) {
	return shutdown.Ending{}, true
}

func (*cleanupRole) interval(time.Time) time.Duration {
	return peers.IdleInterval
}

func (*cleanupRole) describe(*record.Record) {}
