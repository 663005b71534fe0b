package supervise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/connection"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// A connection does not count if it fails on a class within this time, and then ends within it again.
	incompatibleWithin = 30 * time.Second
	// flapLimit connections in a row that each end within flapLife are a failure.
	flapLimit = 5
	flapLife  = 10 * time.Second
)

// observe passes a reading of the sockets to the connection's machine.
func (m *Machine) observe(sockets event.Sockets) {
	j := &m.jvm
	heldSocket := j.holdsSocket()
	switch j.connection.Observe(m.now, sockets) {
	case connection.WentDown:
		m.onConnectionLost(j.connection.DisconnectedAt())
	case connection.Recovered:
		j.attempt.close()
		m.announceConnection()
	}
	m.forgetOldLines()
	if heldSocket {
		j.silence.lastSocketAt = m.now
	}
}

func (m *Machine) onConnectedLine(e event.Logged) {
	j := &m.jvm
	change := j.connection.OnConnected(m.now, e.Sockets, e.Ports)
	m.Out.Log(effect.Debug, fmt.Sprintf("the connection's socket is found: %t", j.connection.HasSockets()))
	if change == connection.Replaced {
		m.onConnectionLost(m.now)
	}
	j.attempt.close()
	if change == connection.Unchanged || m.state != Running {
		return
	}
	// A dismissal that comes before the first Connected may be true, if the log cannot be followed.
	if m.stats.Connections > 0 || j.intent == bailedOut {
		j.intent = retrying
	}
	j.connectedAt = m.now
	j.stopOnFailure = false
	j.silence = silence{}
	m.startDespitePreflight = timer.Never()
	m.stalls = 0
	m.stats.Attempts++
	m.stats.Connections++
	m.announceConnection()
}

func (m *Machine) announceConnection() {
	m.Out.Add(effect.CancelCheck{})
	m.Failures.Clear()
	if m.jvm.preflight.Failed() {
		m.Out.Add(effect.Log{
			Level:   effect.Warn,
			Message: "Java has connected, although preflight fails: " + m.jvm.preflight.Message,
			Hint:    "the fault may just have passed; if every pod logs this, LAUNCHER_PREFLIGHT=false saves the wait",
		})
		m.jvm.preflight = cause.Cause{}
	}
	name := m.Options.Name
	m.Out.Add(effect.Log{Level: effect.Info, Agent: name, Message: fmt.Sprintf("agent %q is connected", name)})
	m.Out.Add(effect.TuneForIdle{})
}

// onConnectionLost takes the end of a connection, which has lasted until a time.
func (m *Machine) onConnectionLost(until time.Time) {
	j := &m.jvm
	j.attempt.close()
	j.silence.since = m.now
	if j.intent != dismissed {
		m.Out.Log(effect.Warn, "the connection is lost")
	}
	if j.incompatible.cause.Failed() && m.now.Sub(j.incompatible.at) <= incompatibleWithin {
		if j.hasLimits() {
			j.attempt.last = j.incompatible.cause
			j.attempt.queued = failure{m.now, j.incompatible.cause}
			m.resume()
		}
		return
	}
	m.startReconnecting()
	m.flaps.ended(j.connectedAt, until)
	limit := m.Limits.RefusalConnected
	if j.hasLimits() && limit > 0 && m.flaps.count >= flapLimit && m.now.Sub(m.flaps.since) >= limit {
		m.end(m.flaps.explain(m.now))
	}
}

func (m *Machine) startReconnecting() {
	m.clocks = clocks{
		began:        m.now,
		observedAt:   m.now,
		reconnecting: true,
		reconnect:    m.Options.Reconnect,
		refusal:      m.Limits.RefusalConnected,
	}
	m.Backoff.Reset()
}

// flaps counts the connections in a row that have ended at once.
type flaps struct {
	count int
	since time.Time
	// logged is the latest failure between them.
	logged cause.Cause
}

func (f *flaps) ended(from, to time.Time) {
	switch {
	case to.Sub(from) > flapLife:
		*f = flaps{}
	case f.count == 0:
		*f = flaps{count: 1, since: from}
	default:
		f.count++
	}
}

func (f *flaps) failed(c cause.Cause) {
	f.logged = c
	if c.Outage {
		*f = flaps{}
	}
}

func (f *flaps) explain(now time.Time) cause.Cause {
	c := cmp.Or(f.logged, cause.Cause{
		Reason:  cause.UnexpectedResponse,
		Message: "the connection is closed as soon as it is made",
		Hint:    "the controller's log says why it drops this agent; a load balancer or proxy in between may do that too",
	})
	c.Message += fmt.Sprintf("; gave up after %.0fs and %d connections that each ended within %s",
		now.Sub(f.since).Seconds(), f.count, flapLife)
	return c
}
