package supervise

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

const (
	// socketInterval is the time between two looks at a connection. One that the
	// log disputes is looked at sooner, since the socket may close just after the line.
	socketInterval = 10 * time.Second
	firstRecheck   = 100 * time.Millisecond

	// A JVM that has no connection and logs no attempt is stuck after these times.
	stuckAfter    = 2 * time.Minute
	stuckAfterOOM = 30 * time.Second

	// A connection that fails on a class within this time, and ends within it again, is none.
	incompatibleWithin = 30 * time.Second
	// flapLimit connections in a row that each end within flapLife are a failure.
	flapLimit = 5
	flapLife  = 10 * time.Second
)

func (j *jvm) nextSocketCheck(now time.Time) time.Time {
	switch {
	case j.socket == SocketUnseen:
		return time.Time{}
	case j.link == disputed:
		return now.Add(min(max(now.Sub(j.changedAt)/2, firstRecheck), socketInterval))
	}
	return now.Add(socketInterval)
}

// holdsSocket reports whether the JVM has an established socket to the controller. Silence never stops such a JVM.
func (j *jvm) holdsSocket() bool {
	return j.socket == SocketOpen || j.socket == SocketReplaced
}

// observe takes the kernel's word, which beats the log's either way.
func (m *Machine) observe(socket Socket) {
	j := &m.jvm
	if j.link == disconnected && !j.unreadSince.IsZero() && socket == SocketOpen { // it reads again, and logs no new connection
		j.closeAttempt()
		j.link, m.standing = connected, standing{posted: m.standing.posted}
		m.do(Up, cause.Cause{})
	}
	socket = j.judgeUnread(m.now, socket)
	if j.socket = socket; socket != SocketClosed {
		j.quietSince = m.now
	}
	if j.link == disputed && socket != SocketOpen || j.link == connected && (socket == SocketClosed || socket == SocketDialing) {
		m.disconnected()
	}
}

// judgeUnread is for a JVM whose reader thread has died in the middle of a transfer. Its socket stays established
// for hours, since a full one cannot learn that the controller has closed it. That takes the kernel's word and the log's.
func (j *jvm) judgeUnread(now time.Time, socket Socket) Socket {
	if socket != SocketUnread {
		j.unreadSince = time.Time{}
		return socket
	}
	if j.unreadSince = cmp.Or(j.unreadSince, now); j.outOfMemory.cause.Failed() && now.Sub(j.unreadSince) >= stuckAfterOOM {
		return SocketClosed
	}
	return SocketOpen
}

func (m *Machine) connected(e Event) {
	j := &m.jvm
	if m.observe(e.Socket); m.phase != running {
		return
	}
	if j.socket = SocketUnseen; e.Watched {
		j.socket = SocketOpen
	}
	if j.closeAttempt(); j.up() {
		j.link = connected
		return
	}
	if j.link == disconnected || j.intent == bailedOut {
		j.intent = retrying
	}
	j.link, j.connectedAt, j.tenure, j.outOfMemory = connected, m.now, stays, failure{}
	m.trialDue, m.hangs, m.standing = time.Time{}, 0, standing{posted: m.standing.posted}
	m.stats.Attempts, m.stats.Connections = m.stats.Attempts+1, m.stats.Connections+1
	m.do(Up, j.preflight)
	j.preflight = cause.Cause{}
}

func (m *Machine) disconnected() {
	j := &m.jvm
	if j.link != disputed {
		j.changedAt = m.now
	}
	j.link, j.quietSince = disconnected, m.now
	if j.closeAttempt(); j.intent != dismissed {
		m.do(Down, cause.Cause{})
	}
	if j.incompatible.cause.Failed() && m.now.Sub(j.incompatible.at) <= incompatibleWithin {
		if j.hasLimits() {
			j.lastFailure = j.incompatible.cause
			m.judge(failure{m.now, j.incompatible.cause}, cause.Cause{})
		}
		return
	}
	m.startReconnecting()
	m.flaps.ended(j.connectedAt, j.changedAt)
	if limit := m.limits.RefusalConnected; j.hasLimits() && limit > 0 && m.flaps.count >= flapLimit && m.now.Sub(m.flaps.since) >= limit {
		m.end(m.flaps.explain(m.now))
	}
}

func (m *Machine) startReconnecting() {
	m.clocks = clocks{began: m.now, reconnecting: true}
	m.backoff.Reset()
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
	if f.logged = c; c.Outage {
		*f = flaps{}
	}
}

func (f *flaps) explain(now time.Time) cause.Cause {
	c := cmp.Or(f.logged, cause.Cause{
		Reason: cause.UnexpectedResponse, Message: "the connection is closed as soon as it is made",
		Hint: "the controller's log says why it drops this agent; a load balancer or proxy in between may do that too",
	})
	c.Message += fmt.Sprintf("; gave up after %.0fs and %d connections that each ended within %s", now.Sub(f.since).Seconds(), f.count, flapLife)
	return c
}

// stuckAt returns when a JVM without a connection counts as stuck, or zero.
func (j *jvm) stuckAt() time.Time {
	switch {
	case j.link != disconnected || j.socket != SocketClosed || j.crash.Failed():
	case j.outOfMemory.cause.Failed():
		return later(j.quietSince, j.outOfMemory.at).Add(stuckAfterOOM)
	case j.attempt == noAttempt: // an attempt that hangs has rules of its own
		return j.quietSince.Add(stuckAfter)
	}
	return time.Time{}
}

func (m *Machine) stopStuck() {
	j := &m.jvm
	j.stuck = cause.Cause{
		Reason:  cause.AgentCrashed,
		Message: fmt.Sprintf("the JVM has lost its connection and has not tried again in %.0fs", m.now.Sub(j.quietSince).Seconds()),
		Hint:    "its last lines are above; LAUNCHER_MAX_RESTARTS lets the launcher start it again",
	}
	if oom := j.outOfMemory.cause; oom.Failed() {
		j.stuck.Message, j.stuck.Hint = j.stuck.Message+", after "+oom.Message, oom.Hint
	}
	m.stop()
}
