package supervise

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// phase is the machine's main state.
//
//	unprepared -> waiting      the first Tick
//	waiting    -> inStartHooks the dependencies are up
//	inStartHooks -> backingOff   the start hooks have passed
//	backingOff -> probing      the pause is over
//	probing    -> backingOff   preflight has failed
//	probing    -> running      preflight has passed, or a trial is due
//	running    -> stopping     a trial has failed, or the JVM hangs or is stuck
//	running    -> backingOff   the JVM has exited, and may start again
//	stopping   -> backingOff   the JVM has exited
//	any        -> ended        there is a verdict
type phase int

const (
	backingOff phase = iota
	probing
	running // a JVM lives, or has exited with a diagnosis still open
	stopping
	ended
	unprepared
	waiting
	inStartHooks
)

// termination is how far a signal has been handled.
type termination int

const (
	notSignalled termination = iota
	// catchingUp reads the rest of the log: at a build's normal end, the pod's deletion races the dismissal.
	catchingUp
	// asking waits for the first answer about the signal. The agent goes on, as it does while draining.
	asking
	draining
)

// link is the state of one JVM's connection.
type link int

const (
	neverConnected link = iota
	connected
	// disputed: the log says that the connection is over, and the kernel says that it is not.
	disputed
	disconnected
)

// logState says whether the JVM's log can be followed. If not, the JVM gets no limits and no restarts.
type logState int

const (
	unreadable logState = iota
	readable
)

// intent is what the JVM does when it has no connection.
type intent int

const (
	retrying  intent = iota
	dismissed        // Jenkins has turned reconnects off, so it exits
	bailedOut        // -noReconnectAfter has run out, so it exits
)

// attemptState is the state of the JVM's attempt to connect.
type attemptState int

const (
	// A lost connection alone opens no attempt, so that a misread line cannot end a healthy agent.
	noAttempt attemptState = iota
	attemptOpen
	attemptProbed // it takes long, so preflight runs beside it
)

// tenure says what the JVM's next failure means for it.
type tenure int

const (
	stays   tenure = iota
	onTrial        // it was started although preflight fails, so a failure stops it
)

// archiveState says whether the JVM's death would be blamed on the start-up archive.
type archiveState int

const (
	archiveCleared archiveState = iota // or not in use
	archiveSuspect
)

// failure is one that Java logged, with its time.
type failure struct {
	at    time.Time
	cause cause.Cause
}

// jvm is what is known of one JVM.
type jvm struct {
	startedAt time.Time
	preflight cause.Cause // what preflight had against starting it
	tenure    tenure
	archive   archiveState
	log       logState
	intent    intent

	link         link
	connectedAt  time.Time
	incompatible failure
	socket       Socket
	// changedAt is when the link was disputed or lost, and quietSince when a JVM without one last showed any life.
	changedAt, quietSince    time.Time
	dismissedAt, unreadSince time.Time
	outOfMemory              failure
	stuck                    cause.Cause // set once it is being stopped for that

	attempt              attemptState
	attemptAt, nextProbe time.Time

	// diagnosing waits for its check, and queued for its turn.
	diagnosing, queued failure
	lastFailure        cause.Cause // set if the last event of its log was a failure
	crash              cause.Cause // set once it has exited
}

// hasLimits reports whether the JVM's failures count against the limits.
func (j *jvm) hasLimits() bool {
	return j.log == readable && !j.up() && j.intent != dismissed
}

// up reports whether the JVM counts as connected.
func (j *jvm) up() bool {
	return j.link == connected || j.link == disputed
}

func (j *jvm) openAttempt(at time.Time) {
	j.attempt, j.attemptAt, j.nextProbe = attemptOpen, at, at.Add(stallAfter)
}

// closeAttempt forgets all that was open, since an outcome has come.
func (j *jvm) closeAttempt() {
	j.attempt, j.diagnosing, j.queued, j.lastFailure = noAttempt, failure{}, failure{}, cause.Cause{}
}
