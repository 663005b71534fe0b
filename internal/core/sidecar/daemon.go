package sidecar

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	pingInterval = 150 * time.Millisecond
	// After slowDownAfter the command is probably no daemon, and the interval becomes slowPingInterval.
	slowDownAfter    = 2 * time.Minute
	slowPingInterval = 2 * time.Second
)

type daemonState string

const (
	daemonDown    daemonState = "down"
	daemonPinging daemonState = "pinging"
	daemonUp      daemonState = "up"
	// daemonNotNeeded means that there is no command, or that no agent waits for it any more.
	daemonNotNeeded daemonState = "not needed"
)

// Daemon finds out when a sidecar's command has become a Docker daemon, for an agent that waits for one.
type Daemon struct {
	out       *effect.Queue
	state     daemonState
	startedAt time.Time
	nextPing  time.Time
}

// NewDaemon returns a machine that does nothing until the command has started.
func NewDaemon(out *effect.Queue) *Daemon {
	return &Daemon{out: out, state: daemonNotNeeded}
}

// OnCommandStarted begins the pings.
func (d *Daemon) OnCommandStarted(now time.Time) {
	d.state = daemonDown
	d.startedAt = now
	d.nextPing = now
}

// OnPinged takes the result of a ping.
func (d *Daemon) OnPinged(now time.Time, up bool) {
	if up {
		d.state = daemonUp
		return
	}
	d.state = daemonDown
	d.nextPing = now.Add(pingInterval)
	if now.Sub(d.startedAt) > slowDownAfter {
		d.nextPing = now.Add(slowPingInterval)
	}
}

// Up reports whether the daemon has answered.
func (d *Daemon) Up() bool {
	return d.state == daemonUp
}

// Deadline returns when Step is next needed.
func (d *Daemon) Deadline() timer.Timer {
	if d.state != daemonDown {
		return timer.Never()
	}
	return timer.At(d.nextPing)
}

// Step pings the daemon if that is due. It gives up once an agent is connected.
func (d *Daemon) Step(now time.Time, view []record.Peer) {
	if !d.Deadline().Due(now) {
		return
	}
	connected := func(p record.Peer) bool { return p.LiveAgent() && p.Link == record.Connected }
	if slices.ContainsFunc(view, connected) {
		d.state = daemonNotNeeded
		return
	}
	d.state = daemonPinging
	d.out.Add(effect.PingDaemon{})
}
