package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	cpuInterval = time.Second
	// Most JVMs are short of CPU for a few seconds. From notablyStarved on, the cause says so.
	notablyStarved = 20 * time.Second

	starvedMessage = "the agent is short of CPU, and has often had to wait for it"
	starvedHint    = "raise the container's resources.limits.cpu, or on a busy node its resources.requests.cpu"
)

// cpuWatch measures how long JVMs have been starved of CPU before the first connection.
// A starved JVM has not failed, so that time does not count against the limits.
type cpuWatch struct {
	starved time.Duration
	next    timer.Timer
	// last is the present JVM's latest reading, which was made at lastAt.
	last   event.CPUWaitRead
	lastAt timer.Timer
}

// watchCPU begins the readings for a new JVM.
func (m *Machine) watchCPU() {
	m.cpu.lastAt = timer.Never()
	if m.stats.Connections == 0 {
		m.cpu.next = timer.At(m.now.Add(cpuInterval))
	}
}

func (m *Machine) readCPUWait() {
	m.cpu.next = timer.Never()
	if m.stats.Connections == 0 {
		m.Out.Add(effect.ReadCPUWait{})
	}
}

func (m *Machine) onCPUWait(e event.CPUWaitRead) {
	if m.state != Running || m.stats.Connections > 0 {
		return
	}
	w := &m.cpu
	if w.lastAt.IsSet() {
		elapsed := m.now.Sub(w.lastAt.Time())
		waited := max(e.Runnable-w.last.Runnable, e.Throttled-w.last.Throttled)
		if waited > elapsed/2 {
			m.onStarved(elapsed)
		}
	}
	w.last = e
	w.lastAt = timer.At(m.now)
	w.next = timer.At(m.now.Add(cpuInterval))
}

// onStarved moves each limit back.
func (m *Machine) onStarved(d time.Duration) {
	m.cpu.starved += d
	m.clocks.starved = m.cpu.starved
	a := &m.jvm.attempt
	a.beganAt = a.beganAt.Add(d)
	a.nextCheck = a.nextCheck.Add(d)
	if m.cpu.starved >= notablyStarved && m.cpu.starved-d < notablyStarved {
		m.Out.Add(effect.Log{Level: effect.Warn, Message: starvedMessage, Hint: starvedHint})
	}
}

// WhyNotConnected returns the latest failure. Without one, it names a shortage of CPU before the first connection.
func (m *Machine) WhyNotConnected() cause.Cause {
	if m.Failures.Last().Failed() || m.stats.Connections > 0 || m.cpu.starved < notablyStarved {
		return m.Failures.Last()
	}
	return cause.Cause{Reason: cause.Unreachable, Message: starvedMessage, Hint: starvedHint}
}

// nameCPU adds a shortage of CPU to a failure, which may be only its result.
func (m *Machine) nameCPU(c cause.Cause) cause.Cause {
	if m.clocks.starved >= notablyStarved && c.MayPass() {
		c.Message += "; " + starvedMessage
		c.Hint = starvedHint + "; otherwise " + c.Hint
	}
	return c
}
