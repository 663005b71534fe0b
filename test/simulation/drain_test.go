package simulation

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// signalAt is when the kubelet begins to signal the pod's containers.
const signalAt = 10 * time.Second

// drain is a pod with a connected agent and some sidecars, and the SIGTERM that comes during its build.
type drain struct {
	*pod
	agent *java
	// signalStatus is what the API server says at the signal. These times count from the start of the history.
	signalStatus        record.PodStatus
	buildEnds, forcedAt time.Duration
	// ownGrace is the pod's terminationGracePeriodSeconds.
	ownGrace time.Duration
	// answering is set if any launcher has a token.
	answering bool
}

func newDrain(w *world) *drain {
	d := &drain{
		pod:          newPod(w),
		signalStatus: pick(w, record.Terminating, record.Terminating, record.Terminating, record.NotTerminating, record.Gone),
		buildEnds:    signalAt + time.Second + w.upTo(2*time.Minute),
		forcedAt:     pick(w, never, never, signalAt+5*time.Second+w.upTo(time.Minute)),
	}
	d.latency = pick(w, 20*time.Millisecond, 700*time.Millisecond)
	d.glitches = w.oneIn(2)
	d.locksHidden = w.oneIn(4)
	d.agent = d.newAgent()
	d.agent.config.Agent.DrainTimeout = 5*time.Second + w.upTo(2*time.Minute)
	d.agent.watched = true
	grace := 5*time.Second + w.upTo(3*time.Minute)
	launchers := []*launcher{d.agent.launcher}
	for range w.IntN(5) {
		launchers = append(launchers, d.newSidecar())
	}
	for _, l := range launchers {
		l.config.GracePeriod = new(grace)
		l.start()
	}
	d.ownGrace = grace
	for _, l := range d.launchers {
		d.answering = d.answering || l.config.HasToken
		l.knowsDeadline = func() bool {
			return d.answering && l.endedAt > signalAt+d.answerTime() && d.signalStatus == record.Terminating
		}
	}
	// Whichever launcher asks hears of a forced deletion, if that takes less than the 2 s that it leaves.
	if d.signalStatus == record.Gone && d.agent.config.HasToken {
		d.agent.knowsDeadline = func() bool { return d.agent.endedAt < d.buildEnds }
	}

	if d.signalStatus == record.Gone {
		grace = 0
	}
	// An eviction does not tell whether the kubelet has reasons of its own, so only deletions are of that kind.
	d.onlyEvicts = d.signalStatus != record.NotTerminating && w.oneIn(2)
	w.after(signalAt, func() { d.terminate(d.signalStatus, grace) })
	w.after(d.forcedAt, func() { d.status = record.Gone })
	w.after(signalAt+5*time.Second+w.upTo(time.Minute), d.wipe)
	if cut := signalAt + time.Second + w.upTo(time.Minute); cut+12*time.Second < d.buildEnds {
		w.after(cut, d.agent.cut)
	}
	w.after(d.buildEnds, d.agent.dismiss)
	return d
}

// answerTime is the longest that a confirmed answer takes to reach every launcher.
func (d *drain) answerTime() time.Duration {
	return 2*d.latency + time.Second
}

// limit returns when the drain must end, unless the build does first.
func (d *drain) limit() time.Duration {
	limit := signalAt + max(min(d.agent.config.Agent.DrainTimeout, d.ownGrace-shutdownTimeout), 0)
	switch {
	case !d.answering:
		return min(limit, d.killAt)
	case d.signalStatus != record.Terminating:
		return signalAt
	}
	return max(min(limit, d.forcedAt, d.killAt-shutdownTimeout), signalAt)
}

// All launchers last as long as the build or its limit. They then keep the pod's deadline, and one of them asks for all.
func TestDrains(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"Finished", "Terminated"}, func(w *world) string {
		d := newDrain(w)
		d.run(10 * time.Minute)
		want := min(d.limit(), d.buildEnds)
		// A wiped state file delays the news by up to 5 s.
		latest := want + d.answerTime() + 6*time.Second
		for _, l := range d.launchers {
			if l.endedAt == never {
				w.violate(d.killAt > latest, "the shutdown never began")
				continue
			}
			w.violate(l.endedAt < want, "a build was cut short")
			w.violate(l.endedAt > latest, "the shutdown began late")
			finished := l.end.Reason == cause.Finished
			w.violate(d.buildEnds+7*time.Second < d.limit() && !finished, "a build has finished, and a launcher does not say so")
			w.violate(d.buildEnds > latest && finished, "a build was ended, and a launcher does not say so")
		}
		seconds := (min(d.agent.endedAt, d.killAt) - signalAt).Seconds()
		// Without locks, the launchers cannot tell that another one is alive to ask.
		w.violate(!d.locksHidden && float64(d.polls) > 1.2*seconds+25, "more than about one request a second")
		return string(d.agent.end.Reason)
	})
}

// A connection that dies without a line is noticed during a drain, as at any time.
func TestADeadAgentEndsItsDrain(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"Terminated"}, func(w *world) string {
		p := newPod(w)
		j := p.newAgent()
		j.config.Agent.DrainTimeout = time.Hour
		j.watched = true
		j.start()
		stuckAt := signalAt + time.Second + w.upTo(time.Minute)
		w.after(signalAt, func() { p.terminate(record.Terminating, 2*time.Hour) })
		w.after(stuckAt, j.getStuck)
		p.run(stuckAt + 135*time.Second)
		w.violate(j.working(), "a dead agent holds the node")
		return string(j.end.Reason)
	})
}
