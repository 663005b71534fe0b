package simulation

import (
	"fmt"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// build is a model of Jenkins with its Kubernetes plugin, for one Pipeline whose branches each need a pod.
//
// As the real one does, it aborts the build when a container exits.
// It makes a new pod when one vanishes, or when one is not ready at its timeout.
type build struct {
	*world
	timeout time.Duration
	// waiting counts the branches that have no working pod yet.
	waiting int
	pods    int
	// aborted is the cause in the console of a build that was aborted.
	aborted cause.Cause

	// periods is what each agent meets. firstPod takes its place in the first pod, if it is set.
	periods, firstPod []period
	// toolsStartAt is when the tool container's image is there, or never if it lacks a Secret.
	toolsStartAt time.Duration
	slowStart    time.Duration

	onlyEvicts, mayNotDelete bool
}

func newBuild(w *world) *build {
	w.now = w.upTo(time.Minute)
	return &build{
		world:      w,
		timeout:    pick(w, 100*time.Second, 1000*time.Second),
		waiting:    pick(w, 1, 1, 4),
		periods:    []period{{}},
		onlyEvicts: w.oneIn(2),
	}
}

// run goes on until the build has passed or is aborted. It returns how long that has taken.
func (b *build) run(limit time.Duration) time.Duration {
	began := b.now
	for range b.waiting {
		b.provision()
	}
	b.runWhile(func() bool { return b.waiting > 0 && !b.aborted.Failed() && b.now < began+limit })
	b.violate(b.now >= began+limit, "Jenkins makes pods for ever")
	return b.now - began
}

func (b *build) provision() {
	b.after(2*time.Second+b.upTo(15*time.Second), b.makePod)
}

func (b *build) makePod() {
	b.pods++
	p := newPod(b.world)
	p.onlyEvicts = b.onlyEvicts
	p.mayNotDelete = b.mayNotDelete
	p.errorRate = 1000
	name := fmt.Sprint("job-1-abcde-", b.pods)

	j := p.newAgent()
	j.periods = b.periods
	if b.pods == 1 && b.firstPod != nil {
		j.periods = b.firstPod
	}
	j.slowStart = b.slowStart
	tools := p.newSidecar()
	j.config.Agent.Name = name
	j.config.Agent.Sidecars = []string{tools.config.Container}
	for _, l := range []*launcher{j.launcher, tools} {
		l.hookTime = 0
		l.config.HasToken = true
		l.config.PodName = name
		l.config.LikelyPodName = name
		l.config.BuildURL = "http://jenkins/job/job/1/"
	}
	j.start()
	b.after(max(b.toolsStartAt-b.now, 0), tools.start)

	n := &node{build: b, pod: p, agent: j, tools: tools, createdAt: b.now}
	p.onExit = n.onExit
	n.poll()
}

// node is Jenkins' side of one pod.
type node struct {
	build     *build
	pod       *pod
	agent     *java
	tools     *launcher
	createdAt time.Duration
	removed   bool
}

func (n *node) onExit(l *launcher) {
	if !n.removed && n.pod.status != record.Gone {
		n.build.aborted = l.end
	}
}

// poll is the plugin's wait for a pod.
func (n *node) poll() {
	b := n.build
	switch age := b.now - n.createdAt; {
	case n.pod.status == record.Gone:
		b.violate(b.slowStart > 0, "a JVM that was only slow was given up")
		n.removed = true
		b.provision()
	case n.agent.building() && n.tools.alive:
		b.violate(age < 15*time.Second && n.pod.requests > 0, "a pod that has connected in time has made a request")
		n.removed = true
		b.waiting--
	case age >= b.timeout:
		n.removed = true
		n.agent.dismiss()
		n.pod.terminate(record.Terminating, 30*time.Second)
		b.provision()
	default:
		b.after(time.Second, n.poll)
	}
}

func (b *build) mustPass(limit time.Duration) string {
	b.run(limit)
	b.violate(b.aborted.Failed(), "a build was aborted within its limits: "+b.aborted.Message)
	return "passed"
}

func (b *build) mustAbort(reason cause.Reason, earliest, latest time.Duration) string {
	took := b.run(latest)
	b.violate(took < earliest, "a build was aborted within its limits: "+b.aborted.Message)
	b.violate(b.aborted.Reason != reason, "the console has the wrong cause: "+string(b.aborted.Reason))
	return string(reason)
}

// during makes each agent meet a fault for a time, from now on.
func (b *build) during(fault cause.Cause, span time.Duration) {
	b.periods = []period{{fault: fault}, {from: b.now + span}}
}

// situations are what a build may meet, each with what its user must see. The limits are the defaults.
var situations = []func(*build) string{
	func(b *build) string { // a fault passes within the limit
		b.mayNotDelete = b.oneIn(4)
		b.during(refused, b.upTo(5*time.Minute))
		return b.mustPass(7 * time.Minute)
	},
	func(b *build) string { // so does an outage
		b.mayNotDelete = b.oneIn(4)
		b.during(down, b.upTo(15*time.Minute))
		return b.mustPass(17 * time.Minute)
	},
	func(b *build) string { // an outage does not count against the first limit
		outageEnds := b.now + b.upTo(14*time.Minute)
		b.periods = []period{{fault: down}, {outageEnds, refused}, {from: outageEnds + b.upTo(4*time.Minute)}}
		return b.mustPass(21 * time.Minute)
	},
	func(b *build) string { // two short faults are not a long one
		for range 2 {
			b.during(refused, 4*time.Minute)
			b.mustPass(6 * time.Minute)
			b.waiting = 1
			b.now += 4 * time.Minute
			b.running = nil
			b.queue = nil
		}
		return "passed"
	},
	func(b *build) string { // only the first pod has the fault
		b.firstPod = []period{{fault: refused}}
		return b.mustPass(2 * time.Minute)
	},
	func(b *build) string { // the tool's image takes longer than the outage limit
		b.timeout = time.Hour
		b.toolsStartAt = b.now + 15*time.Minute + b.upTo(20*time.Minute)
		return b.mustPass(time.Hour)
	},
	func(b *build) string { // the CPU limit is 20m
		b.timeout = 1000 * time.Second
		b.slowStart = time.Minute + b.upTo(5*time.Minute)
		return b.mustPass(7 * time.Minute)
	},
	func(b *build) string { // the tunnel refuses for good
		b.mayNotDelete = b.oneIn(4)
		b.during(refused, never)
		return b.mustAbort(cause.Unreachable, 5*time.Minute, 10*time.Minute)
	},
	func(b *build) string { // the URL's port is wrong
		b.during(down, never)
		return b.mustAbort(cause.Unreachable, 15*time.Minute, 22*time.Minute)
	},
	func(b *build) string { // the tool container lacks a Secret
		b.toolsStartAt = never
		return b.mustAbort(cause.ContainerNotStarted, 15*time.Minute, 40*time.Minute)
	},
	func(b *build) string { // a name does not exist
		b.during(notFound, never)
		branches := b.waiting
		outcome := b.mustAbort(cause.HostNotFound, time.Minute, 97*time.Second)
		b.violate(b.pods != branches, "a certain fault has cost more than one pod")
		return outcome
	},
}

// TestBuilds judges the launcher by what becomes of a build.
func TestBuilds(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"passed", "Unreachable", "ContainerNotStarted", "HostNotFound"}, func(w *world) string {
		return pick(w, situations...)(newBuild(w))
	})
}
