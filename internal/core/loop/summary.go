package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
)

// uptime adds up the time for which an agent is connected.
type uptime struct {
	connected bool
	// changedAt is when it last connected, or lost its connection.
	changedAt time.Time
	total     time.Duration
	// firstAt is nil until the first connection.
	firstAt *time.Time
}

func (u *uptime) update(now time.Time, connected bool) {
	switch {
	case connected == u.connected:
		return
	case !connected:
		u.total += now.Sub(u.changedAt)
	case u.firstAt == nil:
		u.firstAt = new(now)
	}
	u.connected = connected
	u.changedAt = now
}

// downFor returns how long a lost connection has been lost.
func (u *uptime) downFor(now time.Time) time.Duration {
	if u.connected || u.firstAt == nil {
		return 0
	}
	return now.Sub(u.changedAt)
}

func (a *agentRole) summary(now time.Time) *effect.Summary {
	summary := &effect.Summary{
		Agent:        a.config.Agent.Name,
		BuildURL:     a.poster.BuildURL,
		Connected:    a.uptime.total,
		Shutdown:     now.Sub(a.shutdown.Began()),
		OOMKills:     a.usage.OOMKills(),
		HooksFailed:  a.shutdown.Result().HooksFailed,
		NodesRemoved: a.shutdown.Result().NodesRemoved,
		LastFailure:  a.ending.LastFailure.Reason,
		Records:      a.incidents.Records(a.record()),
	}
	if a.drain.State() == drain.Draining {
		summary.Drain = new(a.shutdown.Began().Sub(a.drain.SignalledAt()))
	}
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
