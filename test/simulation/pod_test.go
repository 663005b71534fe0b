package simulation

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// pod is a model of the kubelet, the API server and the state volume of one pod.
type pod struct {
	*world
	object    policy.Pod
	launchers []*launcher

	// files has the state directory. The volume does not answer until stalledUntil.
	files        []*file
	stalledUntil time.Duration
	// locksHidden is set if a container does not see the locks of another, as under gVisor.
	locksHidden bool

	// status is what the API server says of the pod. killAt is when the kubelet sends SIGKILL.
	status record.PodStatus
	grace  time.Duration
	killAt time.Duration
	// latency is how long each request takes. With glitches, now and then one answer is wrong.
	latency  time.Duration
	glitches bool
	polls    int
	// One request in errorRate fails.
	errorRate int

	// onlyEvicts is set if the pod's account may evict it, and so cannot read it. With mayNotDelete it may do neither.
	onlyEvicts, mayNotDelete bool
	requests                 int

	deletedBy *launcher
	// onExit, if it is set, hears of each container's exit.
	onExit func(*launcher)
}

// file is a launcher's state file.
type file struct {
	owner *launcher
	id    string
	// emptied is set once its launcher has made another.
	emptied bool
	record  record.Record
	// watchers wait for its lock.
	watchers []*launcher
}

func newPod(w *world) *pod {
	p := &pod{world: w, status: record.NotTerminating, killAt: never, latency: 20 * time.Millisecond, errorRate: 10}
	p.object.Spec.RestartPolicy = "Never"
	return p
}

// run goes on until a time, or until all launchers have ended.
func (p *pod) run(until time.Duration) {
	p.runWhile(func() bool { return p.now < until && (p.now <= time.Minute || len(p.running) > 0) })
}

// terminate is the kubelet's answer to a deletion.
func (p *pod) terminate(status record.PodStatus, grace time.Duration) {
	if p.killAt != never {
		return
	}
	p.status = status
	p.grace = grace
	p.killAt = p.now + max(grace, policy.LeastGrace)
	for _, l := range p.launchers {
		p.after(p.upTo(100*time.Millisecond), l.signal)
	}
	// The kubelet's time runs from each signal.
	p.after(p.killAt-p.now+100*time.Millisecond, func() {
		for _, l := range p.launchers {
			l.kill()
		}
	})
}

// deletionStatus answers a launcher's dry run.
func (p *pod) deletionStatus(l *launcher) record.DeletionStatus {
	p.polls++
	status := record.DeletionStatus{Status: p.status, AskedAt: p.wall()}
	l.glitched = p.glitches && !l.glitched && p.polls > 10 && p.oneIn(20)
	if l.glitched {
		status.Status = record.Gone
	}
	if p.onlyEvicts && status.Status != record.Gone {
		status.Status = record.Exists
	}
	if status.Status == record.Terminating {
		status.Deadline = epoch.Add(p.killAt + p.frozen)
		status.Grace = p.grace
	}
	return status
}

// wipe is a build that removes the state directory.
func (p *pod) wipe() {
	p.files = nil
}

func (p *pod) stall() {
	p.stalledUntil = p.now + p.upTo(20*time.Second)
}

func (f *file) peer() record.Peer {
	peer := record.Peer{Role: f.owner.config.Role, ID: f.id}
	if !f.emptied {
		peer.Alive = f.owner.alive
		peer.Readable = true
		peer.Record = f.record
	}
	return peer
}

// unlock wakes the launchers that wait for the file's lock.
func (f *file) unlock() {
	for _, l := range f.watchers {
		l.sendAfter(time.Millisecond, event.AgentUnlocked{Agent: f.peer()})
	}
	f.watchers = nil
}

// workingAgentSince reports whether an agent is at work that has started before a time.
func (p *pod) workingAgentSince(before time.Duration) bool {
	return slices.ContainsFunc(p.launchers, func(l *launcher) bool {
		return l.config.Role == record.Agent && l.entrypoint && l.working() && !l.nowSidecar && l.seenAt < before
	})
}

func (l *launcher) failed() bool {
	return l.config.Role == record.Agent && l.entrypoint && !l.nowSidecar && (l.end.Failed() || l.killed && l.end == cause.Cause{})
}
