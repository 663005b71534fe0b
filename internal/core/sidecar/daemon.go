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

type daemonState string

const (
	daemonNotStarted daemonState = "not started"
	daemonDown       daemonState = "down"
	daemonPinging    daemonState = "pinging"
	// daemonUp has answered a ping, but has not described itself yet.
	daemonUp         daemonState = "up"
	daemonInspecting daemonState = "inspecting"
	daemonInspected  daemonState = "inspected"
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
	state     daemonState
	startedAt time.Time
	// nextRequest ends the states daemonDown and daemonUp.
	nextRequest time.Time
	sweeper     sweeper
}

// NewDaemon returns a machine that does nothing until the command has started.
func NewDaemon(config DaemonConfig) *Daemon {
	return &Daemon{
		DaemonConfig: config,
		state:        daemonNotStarted,
		sweeper:      sweeper{out: config.Out, state: sweeperOff},
	}
}

// Handle takes an event.
func (d *Daemon) Handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.CommandStarted:
		d.onCommandStarted(now)
	case event.DaemonPinged:
		d.onPinged(now, e.Up)
	case event.DaemonInspected:
		d.onInspected(now, e)
	case event.CgroupsListed:
		d.sweeper.onListed(now, e)
	case event.CgroupsRemoved:
		d.sweeper.onRemoved(now, e)
	}
}

func (d *Daemon) onCommandStarted(now time.Time) {
	if d.Situation().NotEntrypoint {
		return
	}
	d.state = daemonDown
	d.startedAt = now
	d.nextRequest = now
}

func (d *Daemon) onPinged(now time.Time, up bool) {
	if up {
		d.state = daemonUp
		d.nextRequest = now
		return
	}
	d.state = daemonDown
	d.nextRequest = now.Add(d.pause(now))
}

func (d *Daemon) pause(now time.Time) time.Duration {
	isConnected := func(p record.Peer) bool { return p.LiveAgent() && p.Link == record.Connected }
	connected := slices.ContainsFunc(d.Situation().Peers, isConnected)
	late := now.Sub(d.startedAt) > slowDownAfter
	switch {
	case connected && late:
		return idlePingInterval
	case connected || late:
		return slowPingInterval
	}
	return pingInterval
}

func (d *Daemon) onInspected(now time.Time, e event.DaemonInspected) {
	if !e.Known {
		d.state = daemonUp
		d.nextRequest = now.Add(idlePingInterval)
		return
	}
	d.state = daemonInspected
	if e.MTU.Mismatched() {
		d.Incidents.Raise(now, record.MTUMismatch, DescribeMTU(e.MTU))
	}
	if e.MakesCgroups {
		d.sweeper.pause(now)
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
	return d.state == daemonUp || d.state == daemonInspecting || d.state == daemonInspected
}

// Deadline returns when Step is next needed.
func (d *Daemon) Deadline() timer.Timer {
	if d.state == daemonDown || d.state == daemonUp {
		return timer.At(d.nextRequest)
	}
	return d.sweeper.deadline()
}

// Step does what is due. It is not called after a signal.
func (d *Daemon) Step(now time.Time) {
	switch {
	case d.state == daemonInspected:
		d.sweeper.step(now, func() bool { return d.Situation().MaySweep() })
	case !d.Deadline().Due(now):
	case d.state == daemonDown:
		d.state = daemonPinging
		d.Out.Add(effect.PingDaemon{})
	default:
		d.state = daemonInspecting
		d.Out.Add(effect.InspectDaemon{})
	}
}
