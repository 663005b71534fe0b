package sidecar

import (
	"fmt"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// These are the pauses between the requests to a command that has not answered yet.
const (
	// An agent may be waiting for the daemon.
	pingInterval = 150 * time.Millisecond
	// An agent is connected, or slowDownAfter has passed and the command is probably no daemon.
	slowPingInterval = 2 * time.Second
	// Both are true.
	idlePingInterval = 20 * time.Second

	slowDownAfter = 2 * time.Minute
)

// DaemonConfig has what a Daemon needs.
type DaemonConfig struct {
	// Situation describes this launcher to the policy.
	Situation func() policy.Situation
	Out       *effect.Queue
	Incidents *report.Collector
}

// Daemon finds out when a sidecar's command has become a Docker daemon.
// It then checks the daemon's MTU, and has the cgroups of dead daemons removed.
type Daemon struct {
	DaemonConfig
	startedAt time.Time
	// up is set once the daemon has answered a ping. The next request then asks it to describe itself.
	up bool
	// nextRequest is not set while one is under way, or if none is needed.
	nextRequest timer.Timer
	sweeper     sweeper
}

// NewDaemon returns a machine that does nothing until the command has started.
func NewDaemon(config DaemonConfig) *Daemon {
	return &Daemon{DaemonConfig: config, sweeper: sweeper{out: config.Out}}
}

// Handle takes an event.
func (d *Daemon) Handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.CommandStarted:
		if !d.Situation().NotEntrypoint {
			d.startedAt = now
			d.nextRequest = timer.At(now)
		}
	case event.DaemonPinged:
		d.up = e.Up
		d.nextRequest = timer.At(now.Add(d.pause(now)))
	case event.DaemonInspected:
		d.onInspected(now, e)
	case event.CgroupsListed:
		d.sweeper.onListed(now, e)
	case event.CgroupsRemoved:
		d.sweeper.onRemoved(now, e)
	}
}

// pause returns the time from a ping's result to the next request.
func (d *Daemon) pause(now time.Time) time.Duration {
	isConnected := func(p record.Peer) bool { return p.LiveAgent() && p.Link == record.Connected }
	connected := slices.ContainsFunc(d.Situation().Peers, isConnected)
	late := now.Sub(d.startedAt) > slowDownAfter
	switch {
	case d.up:
		return 0
	case connected && late:
		return idlePingInterval
	case connected || late:
		return slowPingInterval
	}
	return pingInterval
}

func (d *Daemon) onInspected(now time.Time, e event.DaemonInspected) {
	if !e.Known {
		d.nextRequest = timer.At(now.Add(idlePingInterval))
		return
	}
	if e.MTU.Mismatched() {
		d.Incidents.Raise(now, record.MTUMismatch, DescribeMTU(e.MTU))
	}
	if e.MakesCgroups {
		d.sweeper.next = timer.At(now)
	}
}

// DescribeMTU is the message for a daemon whose MTU is too large.
func DescribeMTU(mtu event.MTU) string {
	const message = "the Docker daemon's bridge has an MTU of %d, and the pod's network only %d, " +
		"so downloads in its containers may hang; dockerd needs --mtu=%[2]d"
	return fmt.Sprintf(message, mtu.Bridge, mtu.Pod)
}

// Up reports whether the daemon has answered.
func (d *Daemon) Up() bool {
	return d.up
}

// Deadline returns when Step is next needed.
func (d *Daemon) Deadline() timer.Timer {
	return timer.Earliest(d.nextRequest, d.sweeper.next)
}

// Step does what is due. It is not called after a signal.
func (d *Daemon) Step(now time.Time) {
	if d.sweeper.next.Due(now) {
		// It asks each time, since the agent whose setting counts may start later than the daemon.
		d.sweeper.step(now, d.Situation().MaySweep())
	}
	if !d.nextRequest.Due(now) {
		return
	}
	d.nextRequest = timer.Never()
	if d.up {
		d.Out.Add(effect.InspectDaemon{})
	} else {
		d.Out.Add(effect.PingDaemon{})
	}
}
