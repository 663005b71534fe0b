package supervise

import (
	"fmt"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	// Java gets a trial after this long of failed preflight, and again at
	// intervals, so that a preflight that is wrong delays it only so much.
	firstTrial = 10 * time.Second
	nextTrial  = 2 * time.Minute
	slowProbe  = time.Second
)

// Machine follows one agent from its start to its verdict.
type Machine struct {
	limits  Limits
	backoff backoff.BackOff

	// now is the machine's own time, which stands still while the launcher is frozen.
	now     time.Time
	frozen  time.Duration
	actions []Action

	phase       phase
	termination termination
	signal      syscall.Signal
	drain       policy.Drain
	pending     cause.Cause // what holds up the start
	clocks      clocks
	jvm         jvm
	check       int       // the ID of the latest check
	pauseEnds   time.Time // while backingOff
	trialDue    time.Time // zero unless preflight is failing
	standing    standing
	flaps       flaps
	stats       Stats
	hangs       int // JVMs in a row that were stopped for hanging
}

// New returns a machine whose clocks start at now.
func New(now time.Time, limits Limits, pauses backoff.BackOff) *Machine {
	m := &Machine{termination: notSignalled, limits: limits, backoff: pauses, now: now, clocks: clocks{began: now}, pauseEnds: now}
	if limits.Prepare {
		m.phase = unprepared
	}
	return m
}

// Handle takes an event and returns what to do about it.
func (m *Machine) Handle(now time.Time, e Event) []Action {
	m.actions = nil
	m.advance(now)
	switch {
	case m.phase == ended:
	case e.Kind == Signalled || m.termination == catchingUp:
		m.terminate(e)
	case e.Kind == Answered:
		m.drain.Take(e.Answer)
	case m.phase == unprepared || m.preparing():
		m.prepare(e)
	case e.Kind == StartedWithArchive:
		m.jvm.archive = archiveSuspect
	case e.Kind == StartFailed:
		m.startFailed(e.Cause)
	case e.Kind == Tick:
		m.tick(e.Socket)
	case e.Kind == Checked && e.ID == m.check && m.phase == probing:
		m.probed(e.Cause)
	case e.Kind == Checked && e.ID == m.check && m.phase == running:
		m.observe(e.Socket)
		m.checked(e.Cause)
	case e.Kind == Logged && m.phase == running:
		m.logged(e)
	case e.Kind == Exited && m.phase == running:
		m.died(e)
	case e.Kind == Exited && m.phase == stopping:
		m.stopped(e.Cause)
	}
	if m.phase != ended && m.Draining() {
		m.goOnDraining()
	}
	return m.actions
}

// Link returns the state of the connection.
func (m *Machine) Link() record.Link {
	switch {
	case m.jvm.up():
		return record.Connected
	case m.clocks.reconnecting:
		return record.Reconnecting
	}
	return record.Connecting
}

func (m *Machine) do(kind ActionKind, c cause.Cause) {
	if kind == Probe || kind == Diagnose {
		m.check++
	}
	m.actions = append(m.actions, Action{Kind: kind, ID: m.check, Cause: c})
}

// probed takes the result of the preflight before a JVM.
func (m *Machine) probed(c cause.Cause) {
	switch {
	case c.Permanent():
		m.end(c)
		return
	case !c.Failed():
		m.trialDue = time.Time{}
		m.start(Start, c)
		return
	}
	m.count(m.now, c)
	m.report(c)
	if m.trialDue.IsZero() {
		m.trialDue = m.pauseEnds.Add(firstTrial) // from when this probe began
	}
	if m.clocks.expired(m.limits) || !m.now.Before(m.trialDue) {
		m.trial(c)
		return
	}
	m.backOff()
}

func (m *Machine) trial(preflight cause.Cause) {
	m.trialDue = m.now.Add(nextTrial)
	m.start(Trial, preflight)
}

// lastTrialDue is when Java gets its last trial without waiting for a slow probe, or zero.
// That is the connect limit, which has to end an agent before Jenkins gives up on it.
func (m *Machine) lastTrialDue() time.Time {
	limit := m.clocks.connectLimit(m.limits)
	if m.trialDue.IsZero() || limit.IsZero() {
		return time.Time{}
	}
	return later(limit, m.pauseEnds.Add(slowProbe))
}

func (m *Machine) start(kind ActionKind, preflight cause.Cause) {
	m.phase, m.jvm = running, jvm{startedAt: m.now, preflight: preflight}
	if kind == Trial {
		m.jvm.tenure = onTrial
	}
	m.do(kind, preflight)
}

// backOff pauses before the next probe, but not past a trial or a limit.
func (m *Machine) backOff() {
	m.phase, m.jvm = backingOff, jvm{}
	m.pauseEnds = m.now.Add(m.backoff.NextBackOff())
	if m.trialDue.IsZero() {
		return
	}
	if m.trialDue.Before(m.pauseEnds) {
		m.pauseEnds = m.trialDue
	}
	if left, limited := m.clocks.left(m.limits); limited && m.clocks.observed.Add(left).Before(m.pauseEnds) {
		m.pauseEnds = m.clocks.observed.Add(left)
	}
}

func (m *Machine) stop() {
	m.phase = stopping
	m.do(Stop, cause.Cause{})
}

func (m *Machine) end(c cause.Cause) {
	if m.termination != notSignalled && c.Failed() { // the pod is going anyway, and only a signal's exit code makes the plugin retry the build
		m.standing.cause = c
		c = m.terminated()
	}
	m.phase = ended
	m.do(End, c)
}

func (m *Machine) giveUp(c cause.Cause) {
	c.Message += fmt.Sprintf("; gave up after %.0fs and %s", m.now.Sub(m.clocks.began).Seconds(), text.Count(max(m.clocks.attempts, 1), "attempt"))
	m.end(c)
}
