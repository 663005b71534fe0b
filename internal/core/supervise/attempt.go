package supervise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/connection"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// An attempt with no outcome is looked into after checkAfter, and again at that interval.
	checkAfter = 30 * time.Second
	// After stalledAfter it has stalled, and the JVM is replaced.
	stalledAfter = 2 * time.Minute
	// At the connect limit, an attempt that follows a failure gets only lastChance.
	lastChance = 8 * time.Second
	// agentPause is the agent's longest sleep between two attempts.
	agentPause = 10 * time.Second
)

// attemptState is the state of the JVM's attempt to connect.
type attemptState string

const (
	// A lost connection alone opens no attempt, so that a misread line cannot end a healthy agent.
	noAttempt   attemptState = ""
	attemptOpen attemptState = "open"
	// attemptChecked means that the attempt takes long, so preflight runs at the same time.
	attemptChecked attemptState = "checked"
	// In these two states Java has logged a failure, whose verdict waits for a diagnosis or a repair.
	awaitingDiagnosis attemptState = "awaiting diagnosis"
	awaitingRepair    attemptState = "awaiting repair"
)

// attempt is the JVM's latest attempt to connect.
type attempt struct {
	state     attemptState
	beganAt   time.Time
	nextCheck time.Time
	// step describes the step that the attempt has reached, if the log has told that.
	step cause.Cause

	// diagnosing is the failure whose verdict waits, and queued is one that waits for its turn.
	diagnosing failure
	queued     failure
	// last is set if the last event of the log was a failure.
	last cause.Cause
}

func (a *attempt) awaitsVerdict() bool {
	return a.state == awaitingDiagnosis || a.state == awaitingRepair
}

// open starts the time for an attempt that begins at a time.
func (a *attempt) open(at time.Time) {
	if !a.awaitsVerdict() {
		a.state = attemptOpen
	}
	a.beganAt = at
	a.nextCheck = at.Add(checkAfter)
}

// close forgets all that was open, because an outcome has come.
func (a *attempt) close() {
	*a = attempt{}
}

// onAttempt takes the start of an attempt, or its failure.
func (m *Machine) onAttempt(failed cause.Cause) {
	j := &m.jvm
	if m.state != Running || j.connection.State() == connection.Connected {
		return
	}
	j.attempt.last = failed
	if j.connection.Up() {
		return
	}
	j.attempt.step = cause.Cause{}
	// An agent that is leaving would not try again.
	if j.lost() && (j.intent == dismissed || !failed.Failed()) {
		j.intent = retrying
	}
	switch {
	case !j.hasLimits():
		j.silence = silence{since: m.now}
	case failed.Failed():
		j.silence = silence{since: m.now}
		m.onAttemptFailed(failed)
	default:
		j.silence.onAttemptBegun(m.now)
		j.attempt.open(m.now)
	}
}

func (m *Machine) onAttemptFailed(c cause.Cause) {
	j := &m.jvm
	// Over WebSocket the agent does not log the start of its next attempt.
	j.attempt.open(m.now.Add(agentPause))
	// A connection may come before the diagnosis does.
	m.flaps.failed(c)
	if c.Reason == cause.IncompatibleAgent && m.Options.WebSocket {
		// Over WebSocket the agent connects all the same, until Jenkins drops it.
		j.incompatible = failure{m.now, c}
	}
	if j.attempt.queued.cause.Failed() && j.attempt.queued.cause.Reason != c.Reason {
		// The failure that is dropped here may have broken a run of refusals.
		m.clocks.refusalLimit = timer.Never()
	}
	j.attempt.queued = failure{m.now, c}
	m.resume()
}

// resume goes on with what has waited for a verdict: first the next failure, then the JVM's exit.
func (m *Machine) resume() {
	a := &m.jvm.attempt
	for m.state == Running && !a.awaitsVerdict() {
		next := a.queued
		a.queued = failure{}
		switch {
		case next.cause.Failed():
			m.examine(next)
		case m.jvm.exited():
			m.classifyExit()
		default:
			return
		}
	}
}

// examine judges a failure, or first looks for a remedy or for better evidence.
func (m *Machine) examine(f failure) {
	a := &m.jvm.attempt
	switch {
	case m.canRepair(f.cause) && m.repair.state == repaired:
		m.replaceJVM(f)
	case m.canRepair(f.cause):
		if m.Failures.Last().Reason == "" {
			m.report(f.cause)
		}
		m.awaitVerdict(awaitingRepair, f)
		m.beginRepair(f.cause)
	case f.cause.FromJenkins() || f.cause.Permanent() || f.cause.Reason == cause.IncompatibleAgent:
		m.judge(f, cause.Cause{})
	default:
		m.awaitVerdict(awaitingDiagnosis, f)
		m.checkID++
		m.Out.Add(effect.Diagnose{ID: m.checkID, Logged: a.diagnosing.cause, SecretWorked: m.clocks.reconnecting})
	}
}

func (m *Machine) awaitVerdict(state attemptState, f failure) {
	a := &m.jvm.attempt
	if a.state == noAttempt {
		a.open(m.now.Add(agentPause))
	}
	a.state = state
	a.diagnosing = f
}

// attemptCheckAt returns when an attempt has taken long enough to be looked into.
func (m *Machine) attemptCheckAt() timer.Timer {
	if m.jvm.attempt.state != attemptOpen {
		return timer.Never()
	}
	return timer.Earliest(timer.At(m.jvm.attempt.nextCheck), m.lastChanceEnds())
}

// lastChanceEnds returns when an attempt with no outcome has used up the connect limit.
func (m *Machine) lastChanceEnds() timer.Timer {
	chance := checkAfter
	if m.Failures.Last().Failed() {
		chance = lastChance
	}
	return m.clocks.connectLimit().NotBefore(m.jvm.attempt.beganAt.Add(chance))
}

func (m *Machine) checkAttempt() {
	m.jvm.attempt.state = attemptChecked
	m.requestPreflight()
}

// onCheckedWhileRunning takes the result of a check that ran at the same time as the JVM.
func (m *Machine) onCheckedWhileRunning(found cause.Cause) {
	a := &m.jvm.attempt
	switch {
	case a.state == awaitingDiagnosis:
		a.state = attemptOpen
		m.judge(a.diagnosing, found)
		m.resume()
	case a.state != attemptChecked:
		// The attempt has had its outcome meanwhile.
	case found.Failed() && !found.Permanent():
		a.open(m.now)
		m.judge(failure{m.now, found}, cause.Cause{})
	case m.now.Sub(a.beganAt) < stalledAfter && !m.lastChanceEnds().Due(m.now):
		a.state = attemptOpen
		a.nextCheck = a.nextCheck.Add(checkAfter)
	default:
		m.onStalled()
	}
}

// onStalled replaces a JVM whose attempt never ends.
// Before the first connection, or if the next JVM stalls too, that is a failure of Java's like any other.
func (m *Machine) onStalled() {
	a := &m.jvm.attempt
	c := cmp.Or(a.step, cause.Cause{
		Reason:  cause.Unreachable,
		Message: "the agent's attempt to connect",
		Hint: "something on the way drops packets or holds the connection; " +
			"check JENKINS_URL, JENKINS_TUNNEL and network policies, and SIGQUIT shows where Java waits",
	})
	c.Message += fmt.Sprintf(" had no outcome in %.0fs, although preflight does not fail", m.now.Sub(a.beganAt).Seconds())
	c.Transient = true
	m.stalls++
	m.count(m.now, c)
	if (m.stalls > 1 || !m.clocks.reconnecting) && m.pastLimit(c) {
		m.endAtLimit(c)
		return
	}
	m.report(c)
	m.stop()
}

// judge judges a failure of Java's own. Nothing else ends an agent that runs.
// found is better evidence about the same failure, if there is any.
func (m *Machine) judge(f failure, found cause.Cause) {
	j := &m.jvm
	c := cmp.Or(found, f.cause)
	// If Java proves that preflight sees another world than it does, Java stays.
	javaSeesOutage := f.cause.Outage && !c.WrongProtocol
	if c.FromJenkins() || javaSeesOutage && !c.Outage {
		j.stopOnFailure = false
	}
	c.Outage = c.Outage || javaSeesOutage
	m.count(f.at, c)
	noSecondAttempt := m.Options.NoReconnect && !m.Options.WebSocket
	switch {
	case c.Permanent() && j.neverConnected():
		m.end(c)
	case m.pastLimit(c):
		m.endAtLimit(c)
	case m.clocks.refusalExpired() || noSecondAttempt:
		m.giveUp(c)
	default:
		m.report(c)
		if j.stopOnFailure && !j.exited() {
			m.stop()
		}
	}
}
