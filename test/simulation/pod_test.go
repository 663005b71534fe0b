package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

// launcher is a model of the wiring around the real policy. Its steps take random times.
type launcher struct {
	*world
	id              string
	role            policy.Role
	native, visitor bool
	// wiped is set while its state file is gone.
	wiped  bool
	record record.Record

	alive, signalled, killed bool
	onSignal                 func()
	tracker                  policy.Tracker
	cause                    cause.Cause
}

// newPod returns the history of a pod's agent. Beside it there may be sidecars and a second agent.
func newPod(w *world) *history {
	w.pod.Spec.RestartPolicy = []string{"Never", "Never", "Never", "Always"}[w.IntN(4)]
	for range w.IntN(3) {
		w.addSidecar()
	}
	agent := w.add(policy.Agent)
	agent.record.SelfDelete = []setting.SelfDelete{setting.DeleteAuto, setting.DeleteAuto, setting.DeleteAlways, setting.DeleteNever}[w.IntN(4)]
	h := newHistory(w, agent)
	agent.onSignal = func() { h.send(supervise.Event{Kind: supervise.Signalled, Signal: syscall.SIGTERM}) }
	w.sometimes(6, w.terminate)
	w.sometimes(8, func() { // the kernel kills the whole container
		agent.killed, agent.alive = agent.killed || agent.alive, false
	})
	w.sometimes(4, func() { // kubectl exec, with a typing error
		visitor := &launcher{world: w, role: policy.Agent, visitor: true, alive: true, record: record.Record{HasToken: true, SelfDelete: setting.DeleteAlways}}
		visitor.shutDown(cause.Cause{Reason: cause.InvalidConfig})
	})
	if w.IntN(5) > 0 {
		w.sometimes(3, w.wipe)
		return h
	}
	w.after(w.upTo(5*time.Minute), func() {
		if !w.terminating {
			second := w.add(policy.Agent)
			second.onSignal = func() { second.shutDown(cause.Signalled(syscall.SIGTERM)) }
		}
	})
	return h
}

// sometimes runs something at a random time, in one history of n.
func (w *world) sometimes(n int, run func()) {
	if w.IntN(n) == 0 {
		w.after(w.upTo(5*time.Minute), run)
	}
}

func (w *world) add(role policy.Role) *launcher {
	l := &launcher{world: w, id: fmt.Sprint("c", len(w.launchers)), role: role, alive: true}
	l.record.HasToken = w.IntN(4) > 0
	w.launchers = append(w.launchers, l)
	return l
}

func (w *world) addSidecar() {
	l := w.add(policy.Sidecar)
	if l.native = w.IntN(4) == 0; l.native {
		w.pod.Spec.InitContainers = append(w.pod.Spec.InitContainers, policy.Container{Name: l.id})
	}
	l.tracker = l.tracker.IgnoreDead(nil)
	l.onSignal = func() { l.end(cause.Signalled(syscall.SIGTERM)) }
	w.after(0, l.follow)
	w.sometimes(5, func() { l.end(cause.Cause{Reason: cause.Finished}) }) // its command exits
}

// wipe removes the state files, which the living write again.
func (w *world) wipe() {
	for _, l := range w.launchers {
		l.wiped = true
		l.step(5*time.Second, func() { l.wiped = false })
	}
}

// terminate is the kubelet's answer to a deletion.
func (w *world) terminate() {
	w.terminating = true
	for _, l := range w.launchers {
		w.after(w.upTo(100*time.Millisecond), l.signal)
	}
}

func (l *launcher) signal() {
	if l.alive && !l.signalled {
		l.signalled = true
		l.onSignal()
	}
}

func (l *launcher) working() bool {
	return l.alive && l.cause.Reason == ""
}

func (l *launcher) peer() record.Peer {
	role := map[policy.Role]record.Role{policy.Agent: record.Agent, policy.Sidecar: record.Sidecar}[l.role]
	return record.Peer{Role: role, ID: l.id, Alive: l.alive, Readable: true, Record: l.record}
}

func (l *launcher) peers() (peers []record.Peer) {
	for _, other := range l.launchers {
		if other != l && !other.wiped {
			peers = append(peers, other.peer())
		}
	}
	return peers
}

func (l *launcher) plan(pod *policy.Pod) policy.Plan {
	return policy.Decide(policy.Situation{
		Role: l.role, Visitor: l.visitor, Cause: l.cause, Signalled: l.signalled, Peers: l.peers(), Tracker: l.tracker, Published: true, Container: l.id, Pod: pod,
		Effective: policy.Choices{SelfDelete: cmp.Or(l.record.SelfDelete, setting.DeleteAuto), KindCleanup: setting.KindNow},
	})
}

// step runs the launcher's next step after a time, unless it is dead by then.
func (l *launcher) step(within time.Duration, run func()) {
	l.after(l.upTo(within), func() {
		if l.alive {
			run()
		}
	})
}

// follow is a sidecar's watch. It looks now and then, where the real one waits for a lock.
func (l *launcher) follow() {
	agents := l.tracker.Agents(l.peers())
	if !l.working() {
		return
	} else if len(agents) == 0 {
		l.step(time.Minute, l.follow)
		return
	}
	agent := l.launchers[slices.IndexFunc(l.launchers, func(other *launcher) bool { return other.id == agents[0].ID })]
	l.awaitDeath(agent)
}

func (l *launcher) awaitDeath(agent *launcher) {
	if l.tracker = l.tracker.Follow(agent.peer()); agent.alive {
		l.step(time.Minute, func() { l.awaitDeath(agent) })
		return
	}
	if l.native && !slices.ContainsFunc(l.peers(), record.Peer.LiveAgent) {
		l.signal() // the kubelet stops it with the last ordinary container
	}
	l.step(15*time.Second, func() { // the delete delay
		if failure := l.plan(nil).Event; failure.Cause.Failed() {
			l.end(failure.Cause)
		} else if l.working() {
			l.tracker = l.tracker.Done(l.peers())
			l.follow()
		}
	})
}

// end is a sidecar's: the first of its reasons wins.
func (l *launcher) end(c cause.Cause) {
	if l.working() {
		l.shutDown(c)
	}
}

func (l *launcher) shutDown(c cause.Cause) {
	l.violate(l.cause.Reason != "", "a second shutdown")
	l.cause, l.record.Phase, l.record.Verdict, l.wiped = c, record.Cleaning, c, false
	if l.plan(nil).Clusters != setting.KindOff {
		l.violate(l.visitor || l.besideWorkingAgent() && !l.signalled, "clusters were removed beside a working agent")
	}
	l.step(20*time.Second, func() { // the hooks
		if l.plan(nil).Deletion != policy.Delete || !l.record.HasToken {
			l.alive = false
			return
		}
		l.step(time.Second, func() { // the dry run
			if l.alive = false; l.plan(&l.pod).Deletion == policy.Delete {
				l.deletePod()
			}
		})
	})
}

func (l *launcher) besideWorkingAgent() bool {
	return slices.ContainsFunc(l.launchers, func(other *launcher) bool { return other.role == policy.Agent && other.working() })
}

func (l *launcher) failed() bool {
	return l.role == policy.Agent && (l.cause.Failed() || l.killed && l.cause.Reason == "")
}

func (l *launcher) deletePod() {
	l.violate(l.visitor || l.besideWorkingAgent(), "the pod was deleted beside a working agent")
	l.violate(!slices.ContainsFunc(l.launchers, func(agent *launcher) bool { return agent.failed() && agent.wantsDeletion() }), "the pod was deleted without a failure, or against the setting")
	l.deletedBy = l
	l.terminate()
}

func (l *launcher) wantsDeletion() bool {
	return l.record.SelfDelete == setting.DeleteAlways || l.record.SelfDelete == setting.DeleteAuto && l.pod.Spec.RestartPolicy == "Never"
}

// checkPod holds at the end of a history: a failed agent that could delete its pod has left none behind.
func (w *world) checkPod(agent *launcher) {
	alone := w.launchers[len(w.launchers)-1] == agent
	if alone && agent.failed() && !agent.killed && !agent.wiped && !agent.alive && agent.record.HasToken && agent.wantsDeletion() {
		w.violate(!w.terminating && !slices.ContainsFunc(w.launchers, func(l *launcher) bool { return l.alive && l.record.HasToken }), "a failed pod stays")
	}
}
