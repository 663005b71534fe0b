package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
)

// uptime adds up the time for which an agent is connected.
type uptime struct {
	connected bool
	updatedAt time.Time
	total     time.Duration
	// lastAt is when it was last connected.
	lastAt time.Time
	// firstAt is nil until the first connection.
	firstAt *time.Time
}

func (u *uptime) update(now time.Time, connected bool) {
	if u.connected {
		u.total += now.Sub(u.updatedAt)
		u.lastAt = now
	}
	if connected && u.firstAt == nil {
		u.firstAt = new(now)
	}
	u.connected = connected
	u.updatedAt = now
}

// downFor returns how long a lost connection has been lost.
func (u *uptime) downFor(now time.Time) time.Duration {
	if u.connected || u.firstAt == nil {
		return 0
	}
	return now.Sub(u.lastAt)
}

func (a *agentRole) drained() bool {
	return a.drain.State() == drain.Draining
}

// summary returns the part of the summary that is about the agent's life.
func (a *agentRole) summary() effect.Summary {
	summary := effect.Summary{Agent: a.name(), Connected: a.uptime.total}
	if a.uptime.firstAt != nil {
		summary.UntilConnected = new(a.uptime.firstAt.Sub(a.beganAt))
	}
	if a.supervisor != nil {
		stats := a.supervisor.Stats()
		summary.Attempts = stats.Attempts
		summary.Reconnects = max(stats.Connections-1, 0)
		summary.Restarts = stats.Restarts
	}
	return summary
}
