package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// Preflight may be wrong, so it only delays Java.
const (
	// firstStartDespitePreflight is how long preflight must fail before Java is started all the same.
	firstStartDespitePreflight = 10 * time.Second
	// nextStartDespitePreflight is the time between further such starts.
	nextStartDespitePreflight = 2 * time.Minute
	// slowCheck is how long a preflight may hold up Java at the connect limit.
	slowCheck = time.Second
)

// check begins the preflight before a JVM.
func (m *Machine) check() {
	m.state = Checking
	m.requestPreflight()
}

func (m *Machine) requestPreflight() {
	m.checkID++
	m.Out.Add(effect.Preflight{ID: m.checkID})
}

// onPreflight takes the result of the preflight before a JVM.
func (m *Machine) onPreflight(c cause.Cause) {
	switch {
	case !c.Failed():
		m.startDespitePreflight = timer.Never()
		m.startJVM(c)
	case m.canRepair(c) && m.repair.state != repaired:
		m.state = Repairing
		m.beginRepair(c)
	default:
		m.onPreflightFailed(c)
	}
}

func (m *Machine) onPreflightFailed(c cause.Cause) {
	if c.Permanent() {
		m.end(c)
		return
	}
	m.count(m.now, c)
	m.report(c)
	if !m.startDespitePreflight.IsSet() {
		m.startDespitePreflight = timer.At(m.checkAt.Add(firstStartDespitePreflight))
	}
	if m.clocks.expired() || m.startDespitePreflight.Due(m.now) {
		m.startDespite(c)
		return
	}
	m.pause()
}

// startDespite starts Java although preflight fails. That JVM is stopped again if it fails too.
func (m *Machine) startDespite(c cause.Cause) {
	m.startDespitePreflight = timer.At(m.now.Add(nextStartDespitePreflight))
	if c.Remedy.JarMissing {
		m.onStartFailed(c)
		return
	}
	m.Out.Log(effect.Info, "starting Java although the checks still fail, in case they are wrong")
	m.startJVM(c)
	m.jvm.stopOnFailure = true
}

// lastStart returns when Java is started without waiting for a slow preflight.
// That is at the connect limit, which has to end an agent before Jenkins gives up on it.
func (m *Machine) lastStart() timer.Timer {
	if !m.startDespitePreflight.IsSet() || m.Failures.Last().Remedy.JarMissing {
		return timer.Never()
	}
	return m.clocks.connectLimit().NotBefore(m.checkAt.Add(slowCheck))
}

func (m *Machine) startJVM(preflight cause.Cause) {
	m.state = Running
	m.forgetJVM()
	m.jvm.preflight = preflight
	m.Out.Add(effect.StartJVM{Tuned: m.tuning})
	m.watchCPU()
}

// pause waits before the next preflight. It does not wait past a limit, or past a start despite preflight.
func (m *Machine) pause() {
	m.state = Pausing
	m.forgetJVM()
	next := timer.At(m.now.Add(m.Backoff.NextBackOff()))
	if m.startDespitePreflight.IsSet() {
		next = timer.Earliest(next, m.startDespitePreflight, m.clocks.nextLimit())
	}
	m.checkAt = next.NotBefore(m.now).Time()
}
