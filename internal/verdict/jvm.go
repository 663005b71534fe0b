package verdict

import (
	"cmp"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
)

const (
	// An attempt with no outcome is looked into after stallAfter, and again at
	// that interval. After hangAfter it costs the JVM its life.
	stallAfter = 30 * time.Second
	hangAfter  = 2 * time.Minute
	// agentPause is the agent's longest sleep between two attempts.
	agentPause = 10 * time.Second
	// A connection that fails on a class within this time, and ends within it again, is none.
	brief = 30 * time.Second
)

// failure is one that Java logged, with its time.
type failure struct {
	at    time.Time
	cause cause.Cause
}

// jvm is what is known of one JVM.
type jvm struct {
	doubt cause.Cause // what preflight had against starting it
	trial bool        // its first failure stops it

	readable, dismissed, bailedOut bool
	connected, everConnected       bool
	connectedAt                    time.Time
	incompatible                   failure

	// attemptAt is zero unless an attempt is known to be open. A lost connection
	// alone does not open one, so that a misread line cannot end a healthy agent.
	attemptAt, nextLook time.Time
	looking             bool

	// diagnosing waits for its check, and queued for its turn.
	diagnosing, queued failure
	failedLast         cause.Cause // set if the last news was a failure
	crash              cause.Cause // set once it has exited
}

func (j *jvm) watched() bool {
	return !j.attemptAt.IsZero() && !j.looking && !j.diagnosing.cause.Failed()
}

func (j *jvm) attempt(at time.Time) {
	j.attemptAt, j.nextLook, j.looking = at, at.Add(stallAfter), false
}

// settleDown forgets all that was open, since an outcome has come.
func (j *jvm) settleDown() {
	j.attemptAt, j.looking = time.Time{}, false
	j.diagnosing, j.queued, j.failedLast = failure{}, failure{}, cause.Cause{}
}

func (m *Machine) logged(news remoting.NewsKind, c cause.Cause) {
	j := &m.jvm
	clocked := j.readable && !j.connected && !j.dismissed
	switch news {
	case remoting.Readable:
		j.readable = true
		if !m.limits.OwnLogging && !j.connected && !j.dismissed {
			j.attempt(m.now)
		}
	case remoting.Attempting:
		if j.failedLast = (cause.Cause{}); clocked {
			j.attempt(m.now)
		}
	case remoting.AttemptFailed:
		if !j.connected {
			j.failedLast = c
		}
		if clocked {
			m.failed(c)
		}
	case remoting.Connected:
		j.settleDown()
		j.connected, j.everConnected, j.connectedAt, j.trial, j.bailedOut = true, true, m.now, false, false
		m.trialDue, m.hangs = time.Time{}, 0
		m.do(Up, j.doubt)
		j.doubt = cause.Cause{}
	case remoting.Incompatible:
		if m.now.Sub(j.connectedAt) <= brief {
			j.incompatible = failure{m.now, c}
		}
	case remoting.Disconnected:
		m.disconnected()
	case remoting.Dismissed:
		j.settleDown()
		j.dismissed = true
	case remoting.BailedOut:
		j.bailedOut = true
	}
}

func (m *Machine) disconnected() {
	j := &m.jvm
	if !j.everConnected {
		return
	}
	counts := !j.connected || !j.incompatible.cause.Failed() || m.now.Sub(j.incompatible.at) > brief
	j.connected = false
	j.settleDown()
	if counts {
		m.wait = wait{began: m.now, reconnecting: true}
		m.backoff.Reset()
	} else if j.readable && !j.dismissed {
		j.failedLast = j.incompatible.cause
		m.settle(failure{m.now, j.incompatible.cause}, cause.Cause{})
	}
}

// failed takes a failure that Java has just logged.
func (m *Machine) failed(c cause.Cause) {
	j := &m.jvm
	j.attempt(m.now.Add(agentPause))
	if c.Reason == cause.IncompatibleAgent { // over WebSocket it connects all the same, until Jenkins drops it
		j.incompatible = failure{m.now, c}
	}
	if j.queued.cause.Failed() && j.queued.cause.Reason != c.Reason {
		m.wait.refusedAt = time.Time{} // the outcome that is dropped here may have been another
	}
	j.queued = failure{m.now, c}
	m.resume()
}

// resume goes on with what waited for a diagnosis: the next failure, then the exit.
func (m *Machine) resume() {
	j := &m.jvm
	for m.phase == running && !j.diagnosing.cause.Failed() {
		next := j.queued
		j.queued = failure{}
		switch c := next.cause; {
		case c.FromJenkins() || c.Immediate() || c.Reason == cause.IncompatibleAgent:
			m.settle(next, cause.Cause{})
		case c.Failed():
			j.diagnosing, j.looking = next, false
			m.do(Diagnose, c)
		case j.crash.Failed():
			m.exited()
		default:
			return
		}
	}
}

// checked takes the result of a check that ran beside the JVM.
func (m *Machine) checked(found cause.Cause) {
	j := &m.jvm
	switch f := j.diagnosing; {
	case f.cause.Failed():
		j.diagnosing = failure{}
		m.settle(f, found)
		m.resume()
	case !j.looking: // an outcome came first
	case found.Failed() && !found.Immediate():
		j.attempt(m.now)
		m.settle(failure{m.now, found}, cause.Cause{})
	case m.now.Sub(j.attemptAt) < hangAfter:
		j.looking, j.nextLook = false, j.nextLook.Add(stallAfter)
	default:
		m.hung()
	}
}

// hung replaces a JVM whose attempt never ends. If its successor hangs as well,
// that is Java's failure like any other.
func (m *Machine) hung() {
	c := cause.Cause{
		Reason:  cause.Unreachable,
		Message: "the agent's attempt to connect had no outcome in 2 minutes, although preflight does not fail",
		Hint:    "something on the way drops packets or holds the connection; check JENKINS_URL, JENKINS_TUNNEL and network policies, and SIGQUIT shows where Java waits",
	}
	m.hangs++
	m.wait.fail(m.now, c)
	if m.hangs > 1 && m.wait.expired(m.limits) {
		m.giveUp(c)
		return
	}
	m.do(Report, c)
	m.stop()
}

// settle judges a failure of Java's own. Nothing else ends an agent that runs.
func (m *Machine) settle(f failure, found cause.Cause) {
	j := &m.jvm
	c := cmp.Or(found, f.cause)
	// Where Java proves that preflight sees another world, Java stays.
	if c.FromJenkins() || f.cause.Outage && !c.Outage {
		j.trial = false
	}
	c.Outage = c.Outage || f.cause.Outage
	m.wait.fail(f.at, c)
	switch {
	case c.Immediate() && !j.everConnected:
		m.end(c)
	case m.wait.expired(m.limits) || m.wait.refusedForGood(m.limits) || m.limits.NoReconnect && !m.limits.WebSocket:
		m.giveUp(c)
	default:
		m.do(Report, c)
		if j.trial && !j.crash.Failed() {
			m.stop()
		}
	}
}

// exited judges the JVM's exit. Its code says little: a usage error is 0 too.
func (m *Machine) exited() {
	j := &m.jvm
	code, last := j.crash.Status, j.failedLast
	byItself := code == 0 || code == 1 || code == 255
	switch {
	case j.dismissed:
		m.end(Dismissed())
	case byItself && (last.Immediate() || !j.readable && last.Reason == cause.IncompatibleAgent):
		m.end(last)
	case code == 0 && (!j.readable || m.limits.NoReconnect && j.everConnected && !last.Failed()):
		m.end(cause.Cause{Reason: cause.Finished, Message: "the agent has exited"})
	case !j.readable:
		m.end(j.crash)
	case byItself && (j.bailedOut || m.limits.NoReconnect && last.Failed()):
		m.giveUp(cmp.Or(m.wait.latest, cause.Cause{
			Reason:  cause.Unreachable,
			Message: "the connection was lost, and -noReconnectAfter ran out before the agent tried again",
			Hint:    "raise -noReconnectAfter in REMOTING_OPTS: the agent sleeps 10s before its first attempt",
		}))
	case byItself && last.Failed(): // older agents exit where newer ones retry
		m.rest()
	case m.restarts < m.limits.MaxRestarts:
		m.restarts++
		m.do(Report, j.crash)
		if j.connected {
			m.wait = wait{began: m.now, reconnecting: true}
		}
		m.rest()
	default:
		m.end(j.crash)
	}
}

// Dismissed is the cause of a build's normal end.
func Dismissed() cause.Cause {
	return cause.Cause{Reason: cause.Finished, Message: "Jenkins has dismissed the agent"}
}
