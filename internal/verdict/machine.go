package verdict

import (
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	// Java gets a trial after this long of failed preflight, and again at
	// intervals, so that a preflight that is wrong delays it only so much.
	firstTrial = 10 * time.Second
	nextTrial  = 2 * time.Minute
)

type phase int

const (
	resting  phase = iota // before the next probe
	probing               // before a JVM
	running               // a JVM lives, or has exited with a diagnosis still open
	stopping              // waiting for a JVM that we stopped
	ended
)

// Machine follows one agent from its start to its verdict.
type Machine struct {
	limits  Limits
	backoff backoff.BackOff

	now     time.Time
	actions []Action

	phase    phase
	wait     wait
	jvm      jvm
	check    int       // the ID of the latest check
	restEnds time.Time // while resting
	trialDue time.Time // zero unless preflight is failing
	restarts int
	hangs    int // JVMs in a row that were stopped for hanging
}

// New returns a machine whose clocks start at now.
func New(now time.Time, limits Limits, pauses backoff.BackOff) *Machine {
	return &Machine{limits: limits, backoff: pauses, wait: wait{began: now}, restEnds: now}
}

// Deadline returns when the machine next needs a Tick, if it does.
func (m *Machine) Deadline() (time.Time, bool) {
	switch {
	case m.phase == resting:
		return m.restEnds, true
	case m.phase == running && m.jvm.watched():
		return m.jvm.nextLook, true
	}
	return time.Time{}, false
}

// Handle takes an event and returns what to do about it.
func (m *Machine) Handle(now time.Time, e Event) []Action {
	m.now, m.actions = now, nil
	deadline, timed := m.Deadline()
	switch {
	case e.Kind == Tick && timed && !now.Before(deadline):
		m.tick()
	case e.Kind == Checked && e.ID == m.check && m.phase == probing:
		m.probed(e.Cause)
	case e.Kind == Checked && e.ID == m.check && m.phase == running:
		m.checked(e.Cause)
	case e.Kind == Logged && m.phase == running:
		m.logged(e.News, e.Cause)
	case e.Kind == Exited && m.phase == running:
		m.jvm.crash = e.Cause
		m.resume()
	case e.Kind == Exited && m.phase == stopping:
		m.rest()
	}
	return m.actions
}

// Finished reports whether Jenkins has dismissed the agent, so that a signal
// now is the normal end of a build.
func (m *Machine) Finished() bool {
	return m.jvm.dismissed
}

// Connected reports whether the agent is connected now.
func (m *Machine) Connected() bool {
	return m.jvm.connected
}

// Reconnecting reports whether there has been a connection.
func (m *Machine) Reconnecting() bool {
	return m.wait.reconnecting
}

func (m *Machine) do(kind ActionKind, c cause.Cause) {
	if kind == Probe || kind == Diagnose {
		m.check++
	}
	m.actions = append(m.actions, Action{Kind: kind, ID: m.check, Cause: c})
}

func (m *Machine) tick() {
	if m.phase == resting {
		m.phase = probing
	} else {
		m.jvm.looking = true
	}
	m.do(Probe, cause.Cause{})
}

// probed takes the result of the preflight before a JVM.
func (m *Machine) probed(c cause.Cause) {
	switch {
	case c.Immediate():
		m.end(c)
		return
	case !c.Failed():
		m.trialDue = time.Time{}
		m.start(Start, c)
		return
	}
	m.wait.fail(m.now, c)
	m.do(Report, c)
	if m.trialDue.IsZero() {
		m.trialDue = m.restEnds.Add(firstTrial) // from when this probe began
	}
	if m.wait.expired(m.limits) || !m.now.Before(m.trialDue) {
		m.trialDue = m.now.Add(nextTrial)
		m.start(Trial, c)
		return
	}
	m.rest()
}

func (m *Machine) start(kind ActionKind, doubt cause.Cause) {
	m.phase, m.jvm = running, jvm{doubt: doubt, trial: kind == Trial}
	m.do(kind, doubt)
}

// rest pauses before the next probe, but not past a trial or a limit.
func (m *Machine) rest() {
	m.phase, m.jvm = resting, jvm{}
	m.restEnds = m.now.Add(m.backoff.NextBackOff())
	if m.trialDue.IsZero() {
		return
	}
	if m.trialDue.Before(m.restEnds) {
		m.restEnds = m.trialDue
	}
	if left, limited := m.wait.left(m.limits); limited && m.wait.observed.Add(left).Before(m.restEnds) {
		m.restEnds = m.wait.observed.Add(left)
	}
}

func (m *Machine) stop() {
	m.phase = stopping
	m.do(Stop, cause.Cause{})
}

func (m *Machine) end(c cause.Cause) {
	m.phase = ended
	m.do(End, c)
}

func (m *Machine) giveUp(c cause.Cause) {
	c.Message += fmt.Sprintf("; gave up after %.0fs and %s", m.now.Sub(m.wait.began).Seconds(), text.Count(max(m.wait.attempts, 1), "attempt"))
	m.end(c)
}
