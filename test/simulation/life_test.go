package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
)

// TestLife has outages, refusals, upgrades, crashes, forged lines, freezes and signals, in a pod with other launchers.
func TestLife(t *testing.T) {
	t.Parallel()
	expected := []string{
		"connected", "connected with the controller's jar", "killed", "deleted by the agent", "deleted by the sidecar", "Terminated",
		"Finished", "AgentCrashed", "Unreachable", "HostNotFound", "UnknownAgent", "AlreadyConnected", "StartHookFailed",
	}
	eachHistory(t, expected, func(w *world) string {
		p := newPod(w)
		p.object.Spec.RestartPolicy = pick(w, "Never", "Never", "Never", "Always")
		j := p.newAgent()
		j.chooseSettings()
		j.chooseFaults()
		p.addOthers(j)
		w.after(time.Second, j.start)
		j.onEnd = j.checkVerdict

		// By then every limit has passed since the world last changed, and Java has had its chance.
		limits := j.config.Agent.Limits
		settled := max(j.periods[len(j.periods)-1].from, 10*time.Minute)
		p.run(settled + limits.Connect + limits.Outage + j.reconnect + 6*time.Minute)
		p.checkDeletion(j.launcher)
		return j.outcome()
	})
}

func (j *java) chooseSettings() {
	agent := &j.config.Agent
	if j.oneIn(2) {
		agent.Limits = supervise.Limits{
			Connect:          1 + j.upTo(2*time.Minute),
			Outage:           1 + j.upTo(5*time.Minute),
			Refusal:          j.upTo(time.Minute),
			RefusalConnected: j.upTo(3 * time.Minute),
		}
	}
	agent.Limits.MaxRestarts = j.IntN(3)
	agent.Limits.FetchJar = j.oneIn(2)
	agent.DrainTimeout = pick(j.world, 0, j.upTo(3*time.Minute))
	j.reconnect = 1 + j.upTo(6*time.Minute)
	j.config.Effective.SelfDelete = pick(j.world, setting.DeleteAuto, setting.DeleteAuto, setting.DeleteAlways, setting.DeleteNever)
	j.config.Effective.KindCleanup = pick(j.world, setting.KindNow, setting.KindAfterHooks)
}

func (j *java) chooseFaults() {
	j.old = j.oneIn(5)
	j.wrongPreflight = j.oneIn(8)
	j.badArchive = j.oneIn(8)
	j.servesJar = j.oneIn(2)
	j.preparation = pick(j.world, 0, 0, j.upTo(70*time.Second))

	j.periods = nil
	from := time.Duration(0)
	for range 1 + j.IntN(8) {
		fault := pick(j.world, cause.Cause{}, cause.Cause{}, cause.Cause{}, down, down, notFound, unknown, busy, jarTooOld)
		j.periods = append(j.periods, period{from, fault})
		j.after(from, j.cut)
		from += 1 + j.upTo(pick(j.world, 2*time.Second, 40*time.Second, 4*time.Minute))
	}
	for range j.IntN(3) * j.IntN(2) {
		j.after(j.upTo(5*time.Minute), j.crash)
	}
	j.sometimes(4, j.dismiss)
	for range j.IntN(3) * j.IntN(2) {
		j.after(j.upTo(3*time.Minute), j.freeze)
	}

	j.watched = j.oneIn(2)
	if !j.watched {
		return
	}
	for range j.IntN(20) {
		j.after(j.upTo(10*time.Minute), j.forge)
	}
	j.sometimes(8, j.getStuck)
	j.hasPlugin = j.oneIn(3)
	j.sometimes(2, func() { j.pluginSocket = 0 })
}

func (j *java) freeze() {
	if j.killAt == never && j.working() {
		j.frozen += 15*time.Second + j.upTo(time.Hour)
	}
}

// addOthers adds sidecars and other launchers, and what may happen to the whole pod.
func (p *pod) addOthers(agent *java) {
	for range p.IntN(3) {
		sidecar := p.newSidecar()
		if p.oneIn(4) {
			p.object.Spec.InitContainers = append(p.object.Spec.InitContainers, policy.Container{Name: sidecar.config.Container})
		}
		p.after(p.upTo(2*time.Second), sidecar.start)
		p.sometimes(3, sidecar.commandExits)
	}
	p.sometimes(6, func() { p.terminate(record.Terminating, 30*time.Second) })
	p.sometimes(8, agent.kill)
	p.sometimes(3, p.stall)

	// This is kubectl exec, with a typing error.
	mistyped := p.newAgent()
	mistyped.entrypoint = false
	mistyped.config.Position = policy.Position{PID: 9, OwnContainer: true}
	mistyped.config.Invalid = cause.Cause{Reason: cause.InvalidConfig}
	p.sometimes(4, mistyped.start)

	if p.oneIn(5) {
		p.after(2*time.Second+p.upTo(5*time.Minute), p.newAgent().start)
	} else {
		p.sometimes(3, p.wipe)
	}
}

// checkVerdict holds a verdict against the world itself, not against the machine's clocks.
func (j *java) checkVerdict() {
	limits := j.config.Agent.Limits
	switch end := j.end; {
	case j.nowSidecar:
	case end.Reason == cause.Terminated:
		j.violate(!j.signalled || j.dismissed, "Terminated needs a signal, and no dismissal")
	case j.dismissed || !end.Failed():
		j.violate(j.dismissed != (end.Reason == cause.Finished), "a dismissal and Finished must go together")
	case j.signalled:
		j.violate(true, "a failure after a signal")
	case end.Reason == cause.DependencyNotReady || end.Reason == cause.StartHookFailed:
		j.violate(j.preparation < j.config.Agent.StartTimeout-3*time.Second, "the start was within its limit")
	case end.Reason == cause.AgentCrashed:
		j.violate(j.crashes != limits.MaxRestarts+1, "the restarts were not used up")
	case len(j.periods) >= 5 && !j.connected && j.now == j.waitingSince:
		// Five connections have each ended at once.
	default:
		j.violate(j.connected, "a connected agent was ended")
		j.violate(j.lastFailure < j.waitingSince || j.now-j.lastFailure > 2*time.Second, "the verdict rests on no fresh failure of Java's")
		j.violate(!j.limitPassed(), "the agent was ended within its limits")
	}
}

// limitPassed reports whether the world had used up any limit at Java's last failure.
// A period too short to be seen may count as its neighbours' kind.
func (j *java) limitPassed() bool {
	const unseen = 13 * time.Second
	var up, outage time.Duration
	refusedSince := j.waitingSince
	for i, p := range j.periods {
		until := never
		if i+1 < len(j.periods) {
			until = j.periods[i+1].from
		}
		span := max(min(until, j.now)-max(p.from, j.waitingSince), 0)
		// Preflight cannot see a refusal, and one that is wrong sees no outage.
		if p.fault.Outage || span <= unseen {
			outage += span
		}
		if !p.fault.Outage || span <= unseen || j.wrongPreflight {
			up += span
		}
		if span > unseen && !p.fault.Refused() && !j.wrongPreflight {
			refusedSince = until
		}
	}
	limits := j.config.Agent.Limits
	refusal := limits.Refusal
	if j.everConnected {
		refusal = limits.RefusalConnected
	}
	waited := j.now - j.waitingSince
	const slack = 2 * time.Second // between a check and its result
	switch {
	case j.end.Refused() && refusal > 0 && j.now-refusedSince+slack >= refusal && waited >= refusal:
		return true
	case j.everConnected:
		return waited >= j.reconnect
	}
	return waited >= min(limits.Connect, limits.Outage) && (up+slack >= limits.Connect || outage+slack >= limits.Outage)
}

// checkDeletion holds at the end of a history: a failed agent that could delete its pod has left none behind.
func (p *pod) checkDeletion(agent *launcher) {
	second := func(l *launcher) bool { return l != agent && l.entrypoint && l.config.Role == record.Agent }
	if slices.ContainsFunc(p.launchers, second) || p.stalledUntil > 0 {
		return
	}
	if agent.failed() && !agent.killed && agent.config.HasToken && agent.wantsDeletion() {
		p.violate(p.killAt == never, "a failed pod stays")
	}
}

func (j *java) outcome() string {
	switch {
	case j.deletedBy != nil:
		return "deleted by the " + string(j.deletedBy.config.Role)
	case j.end.Reason != "":
		return string(j.end.Reason)
	case !j.alive:
		return "killed"
	case j.nowSidecar:
		j.violate(!slices.ContainsFunc(j.launchers, func(l *launcher) bool { return l != j.launcher && l.java != nil && l.java.everConnected }),
			"an agent stays as a sidecar, and no other has connected")
		return "stays as a sidecar"
	}
	j.violate(!j.connected, "an agent that cannot connect was not ended, or one that can did not")
	if j.jarIsNew {
		return "connected with the controller's jar"
	}
	return "connected"
}

// With the default settings an agent that never connects ends within 80 s, whatever is slow or hangs.
func TestTheConnectLimitHolds(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"HostNotFound", "Unreachable"}, func(w *world) string {
		p := newPod(w)
		j := p.newAgent()
		j.periods = []period{{fault: notFound}}
		check := pick(w, time.Millisecond, 5*time.Second)
		j.blindPreflight = w.oneIn(2)
		if j.blindPreflight {
			check = w.upTo(time.Second)
		}
		attempt := pick(w, time.Millisecond, w.upTo(time.Minute), time.Hour)
		j.checkTime = func() time.Duration { return check }
		j.attemptTime = func() time.Duration { return attempt }
		j.start()
		p.run(80 * time.Second)
		w.violate(j.endedAt < time.Minute || j.endedAt > 80*time.Second, "the agent has not ended between 60 and 80 s")
		return string(j.end.Reason)
	})
}

// The controller is upgraded, does not serve its jar, and is rolled back.
func TestARollback(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"connected"}, func(w *world) string {
		p := newPod(w)
		j := p.newAgent()
		j.config.Agent.Limits.FetchJar = true
		j.old = w.oneIn(3)
		j.blindPreflight = w.oneIn(3)
		upgrade := pick(w, 0, 10*time.Second)
		rollback := upgrade + w.upTo(40*time.Second)
		j.periods = []period{{}, {upgrade, jarTooOld}, {from: rollback}}
		w.after(upgrade, j.cut)
		j.start()
		p.run(rollback + 20*time.Second)
		w.violate(!j.connected, "the agent has not connected after the rollback")
		return j.outcome()
	})
}

// One of two agents fails while the state volume does not answer.
func TestAStalledVolume(t *testing.T) {
	t.Parallel()
	eachHistory(t, []string{"stays"}, func(w *world) string {
		p := newPod(w)
		failing, healthy := p.newAgent(), p.newAgent()
		failing.start()
		healthy.start()
		w.after(time.Minute, p.stall)
		w.after(time.Minute+w.upTo(5*time.Second), failing.crash)
		p.run(3 * time.Minute)
		w.violate(!healthy.building(), "the other agent was ended")
		w.violate(!failing.working(), "a container has exited next to a working agent")
		return "stays"
	})
}
