package shutdown

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// These say how long transient faults of the API server are retried.
const (
	retryTimeout = 15 * time.Second
	// An exit would abort the build whose pod is being replaced, so that waits longer.
	replaceRetryTimeout = 5 * time.Minute
)

// defaultGrace is that of a pod which names no grace period.
const defaultGrace = 30 * time.Second

type deletionState string

const (
	// planning waits for a fresh view of the peers.
	planning deletionState = "planning"
	// pausing waits for the Event before the first request, and for the backoff before any other.
	pausing    deletionState = "pausing"
	readingPod deletionState = "reading the pod"
	// confirming makes a new plan, with the pod and a fresh view of the peers, just before each attempt.
	confirming deletionState = "confirming"
	deleting   deletionState = "deleting"
	// awaitingEvent comes last, with or without a deletion.
	awaitingEvent deletionState = "awaiting the Event"
)

// podDeletion is the last step of a shutdown.
type podDeletion struct {
	state   deletionState
	reading peers.Ticket
	// wait ends the state pausing.
	wait timer.Timer

	plan policy.Plan
	// checked is set once the dry run has succeeded. pod is nil if that has not shown it.
	checked bool
	pod     *policy.Pod
	// err is why the latest request has failed.
	err event.RequestError
}

func (m *Machine) beginEndingPod(now time.Time) {
	m.state = EndingPod
	m.limit = timer.At(now.Add(retryTimeout))
	if m.ending.Replace {
		m.limit = timer.At(now.Add(replaceRetryTimeout))
	}
	m.pod.reading = m.Peers.Refresh()
}

func (m *Machine) stepEndingPod(now time.Time) {
	d := &m.pod
	if m.Situation().Signalled {
		m.limit = timer.Earliest(m.limit, timer.At(now.Add(policy.AfterSignal)))
	}
	if d.state == planning && m.Peers.Settled(d.reading) && !m.messageLimit.IsSet() {
		m.planDeletion(now)
	}
	if d.state == pausing {
		// A token ends with its pod, so the Event goes first.
		eventIsOut := !d.err.Failed() && !m.posting()
		if eventIsOut || d.wait.Due(now) {
			m.attemptDeletion()
		}
	}
	if d.state == confirming && m.Peers.Settled(d.reading) {
		m.confirmDeletion()
	}

	finished := d.state == awaitingEvent && !m.posting()
	if finished || m.limit.Due(now) {
		m.logErrors()
		m.state = Done
		m.limit = timer.Never()
		d.wait = timer.Never()
	}
}

func (m *Machine) posting() bool {
	return m.Poster.Pending(m.pod.plan.Event.ID) || m.Poster.Pending(m.hooksEventID())
}

func (m *Machine) hooksEventID() string {
	return m.Situation().ID + ".hooks"
}

// postHookFailures posts one Event for all of them, since the log goes with the pod.
func (m *Machine) postHookFailures(now time.Time, failures []string) {
	s := m.Situation()
	if len(failures) == 0 || s.Role == record.Cleanup {
		return
	}
	message := "in " + report.Subject(s.Container) + ", " + strings.Join(failures, "; ")
	m.Poster.Post(now, policy.Failure{ID: m.hooksEventID(), Cause: cause.Cause{
		Reason:  "CleanupHookFailed",
		Message: text.Line(message, cause.MessageLimit),
		Hint:    "jnlp-launcher cleanup runs the hooks in a live pod, and shows their output",
	}})
}

func (m *Machine) planDeletion(now time.Time) {
	d := &m.pod
	d.plan = m.plan()
	m.logKept(d.plan)
	m.Poster.Post(now, d.plan.Event)
	d.state = awaitingEvent
	if d.plan.Deletion == policy.Delete {
		d.state = pausing
		d.wait = timer.At(now.Add(policy.EventWait))
	}
}

func (m *Machine) attemptDeletion() {
	d := &m.pod
	d.wait = timer.Never()
	if !d.checked {
		d.state = readingPod
		m.Out.Add(effect.ReadPod{})
		return
	}
	d.state = confirming
	d.reading = m.Peers.Refresh()
}

func (m *Machine) onPodRead(now time.Time, e event.PodRead) {
	if m.pod.state != readingPod {
		return // the agent has asked, before its shutdown
	}
	if e.Err.Failed() {
		m.onRequestFailed(now, e.Err)
		return
	}
	m.pod.checked = true
	m.pod.pod = e.Pod
	m.pod.err = event.RequestError{}
	m.attemptDeletion()
}

func (m *Machine) confirmDeletion() {
	d := &m.pod
	plan := m.plan()
	if plan.Deletion == policy.Delete {
		d.state = deleting
		m.Out.Add(m.deletion())
		return
	}
	m.logKept(plan)
	d.state = awaitingEvent
	d.err = event.RequestError{}
}

// deletion chooses the grace period. With 0, the pod vanishes before any exit code or message is published.
func (m *Machine) deletion() effect.DeletePod {
	var deletion effect.DeletePod
	ownGrace := m.GracePeriod
	if pod := m.pod.pod; pod != nil {
		deletion.UID = pod.Metadata.UID
		if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
			ownGrace = new(time.Duration(*seconds) * time.Second)
		}
	}
	switch {
	case m.ending.Replace:
		deletion.Grace = new(time.Duration(0))
	case ownGrace == nil:
		deletion.Grace = new(defaultGrace) // the pod's own may be 0
	case *ownGrace == 0:
		deletion.Grace = new(policy.LeastGrace)
	}
	return deletion
}

func (m *Machine) onPodDeleted(now time.Time, err event.RequestError) {
	if err.Failed() {
		m.onRequestFailed(now, err)
		return
	}
	m.pod.state = awaitingEvent
	m.pod.err = event.RequestError{}
	m.logAboutPod(effect.Info, "deleted the pod "+m.podName(), "")
}

func (m *Machine) onRequestFailed(now time.Time, err event.RequestError) {
	d := &m.pod
	d.state = awaitingEvent
	d.err = err
	switch {
	case err.Gone:
		d.err = event.RequestError{}
		m.logAboutPod(effect.Info, fmt.Sprintf("the pod %s is gone already", m.podName()), "")
	case err.Transient:
		d.state = pausing
		d.wait = timer.At(now.Add(err.RetryAfter + m.Backoff.NextBackOff()))
	}
}

func (m *Machine) logKept(plan policy.Plan) {
	switch plan.Deletion {
	case policy.KeepForAgent:
		m.Out.Log(effect.Warn, "keeping the pod: "+plan.Why)
	case policy.KeepProtected:
		m.logAboutPod(effect.Info, fmt.Sprintf("keeping the pod %s: %s", m.podName(), plan.Why), policy.ProtectedHint)
	case policy.LeaveToSidecar:
		m.Out.Log(effect.Info, "leaving the pod's deletion to its sidecar")
	}
}

// logErrors tells of the requests that have failed, or have had no answer.
func (m *Machine) logErrors() {
	d := &m.pod
	noAnswer := event.RequestError{Message: "the API server has not answered in time"}
	deleteErr := d.err
	if d.state != awaitingEvent && d.plan.Deletion == policy.Delete {
		deleteErr = cmp.Or(deleteErr, noAnswer)
	}
	eventErr := m.Poster.Err(d.plan.Event.ID)
	if m.Poster.Pending(d.plan.Event.ID) {
		eventErr = noAnswer
	}
	err := cmp.Or(deleteErr, eventErr)

	level := effect.Warn
	if d.plan.BestEffort || err.NoToken && d.plan.Deletion != policy.Delete {
		level = effect.Debug
	}
	var what string
	switch {
	case !err.Failed():
		return
	case err.NoToken:
		what = "cannot delete the pod or post an Event"
	case deleteErr.Failed() && eventErr.Failed():
		what = fmt.Sprintf("cannot delete the pod %s or post an Event", m.podName())
	case deleteErr.Failed():
		what = "cannot delete the pod " + m.podName()
	default:
		what = "cannot post an Event"
	}
	m.logAboutPod(level, what+": "+err.Message, err.Hint)
}

func (m *Machine) logAboutPod(level effect.Level, message, hint string) {
	m.Out.Add(effect.Log{Level: level, Pod: m.PodName, Message: message, Hint: hint})
}

func (m *Machine) podName() string {
	return m.PodNamespace + "/" + m.PodName
}
