package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const shutdownTimeout = 25 * time.Second

// launcher is one container. It has the production loop, and imitates the effects that any role has.
type launcher struct {
	*pod
	config   loop.Config
	loop     *loop.Loop
	deadline timer.Timer
	// java imitates the effects of an agent. It is nil in a sidecar.
	java *java
	// glitched is set if the latest answer of the API server was wrong.
	glitched bool
	// nowSidecar is set once a failed agent stays for the sake of another.
	nowSidecar bool
	// writingMessage is set while the termination message is being written.
	writingMessage bool

	entrypoint               bool
	alive, signalled, killed bool
	commandRuns              bool
	samples                  int64
	file                     *file
	// seenAt is when its first file appeared.
	seenAt time.Duration

	// end is the cause of its shutdown, which began at endedAt.
	end     cause.Cause
	endedAt time.Duration
	// hookTime is how long its hooks would like to take.
	hookTime  time.Duration
	hooksRuns int
	// knowsDeadline is set if the API server has had the time to tell it the pod's deadline.
	knowsDeadline func() bool
	release       func()
	// onEnd, if it is set, checks the cause of the shutdown as that begins.
	onEnd func()
}

func (p *pod) newLauncher(role record.Role) *launcher {
	l := &launcher{pod: p, entrypoint: true, seenAt: never, endedAt: never, knowsDeadline: func() bool { return false }}
	l.hookTime = pick(p.world, 0, p.upTo(30*time.Second))
	l.config = loop.Config{
		Role:            role,
		ID:              fmt.Sprintf("%08x%08x", p.Uint32(), 0),
		Position:        policy.Position{PID: 1},
		Container:       fmt.Sprint("c", p.Uint32()),
		HasToken:        !p.oneIn(4),
		HasStateDir:     true,
		PodOwnsState:    true,
		Effective:       policy.Choices{SelfDelete: setting.DeleteAuto, KindCleanup: setting.KindNow},
		DeleteDelay:     15 * time.Second,
		ShutdownTimeout: shutdownTimeout,
		RequestBackoff:  backoff.NewConstantBackOff(time.Second),
	}
	return l
}

func (p *pod) newSidecar() *launcher {
	l := p.newLauncher(record.Sidecar)
	l.config.Sidecar = loop.SidecarConfig{HasCommand: p.oneIn(3)}
	return l
}

func (l *launcher) start() {
	if l.killAt != never {
		return
	}
	l.launchers = append(l.launchers, l)
	l.running = append(l.running, l)
	l.alive = true
	l.loop = loop.New(l.wall(), l.config)
	l.send(event.Tick{})
}

func (l *launcher) working() bool {
	return l.alive && l.endedAt == never
}

func (l *launcher) signal() {
	if l.alive && !l.signalled {
		l.signalled = true
		l.send(event.Signalled{Signal: cause.SIGTERM})
	}
}

// kill ends the whole container.
func (l *launcher) kill() {
	l.killed = l.killed || l.alive
	l.leave()
}

func (l *launcher) leave() {
	l.alive = false
	if l.file != nil {
		l.file.unlock()
	}
	// The kubelet stops a native sidecar with the last ordinary container.
	if l.config.Role != record.Agent || slices.ContainsFunc(l.launchers, func(o *launcher) bool { return o.alive && !o.native() }) {
		return
	}
	for _, native := range l.launchers {
		l.after(time.Second, native.signal)
	}
}

func (l *launcher) native() bool {
	return slices.ContainsFunc(l.object.Spec.InitContainers, func(c policy.Container) bool { return c.Name == l.config.Container })
}

func (l *launcher) send(e event.Event) {
	if !l.alive {
		return
	}
	effects := l.loop.Handle(l.wall(), e)
	l.deadline = l.loop.Deadline()
	if *trace >= 0 {
		fmt.Printf("%s %s %s: %T%+v\n", l.now, l.config.Role, l.config.ID, e, e)
	}
	for _, next := range effects {
		if *trace >= 0 {
			fmt.Printf("\t%T%+v\n", next, next)
		}
		l.do(next)
	}
}

func (l *launcher) sendAfter(d time.Duration, e event.Event) {
	l.after(d, func() { l.send(e) })
}

func (l *launcher) do(e effect.Effect) {
	if l.java != nil {
		l.java.do(e)
	}
	switch e := e.(type) {
	case effect.Log:
		l.nowSidecar = l.nowSidecar || strings.HasSuffix(e.Message, "so this container stays")
	case effect.SyncState:
		l.after(max(l.stalledUntil-l.now, time.Millisecond), func() { l.syncState(e) })
	case effect.WatchAgent:
		l.watch(e.Agent)
	case effect.Sample:
		// A slow reading keeps the histories short. The container is in trouble, which must change no decision.
		l.samples++
		memory := event.Memory{WorkingSet: 99 << 20, WithoutCache: 99 << 20}
		l.sendAfter(time.Minute, event.Sampled{MemoryLimit: 100 << 20, Memory: &memory, OOMKills: new(l.samples / 50)})
	case effect.ListProcesses:
		l.sendAfter(time.Second, event.ProcessesListed{})
	case effect.StartCommand:
		l.commandRuns = true
		l.sendAfter(0, event.CommandStarted{})
	case effect.PingDaemon:
		l.sendAfter(time.Second, event.DaemonPinged{Up: true})
	case effect.InspectDaemon:
		l.sendAfter(time.Second, event.DaemonInspected{Known: true, MakesCgroups: true})
	case effect.ListCgroups:
		l.sendAfter(time.Minute, event.CgroupsListed{Empty: []event.CgroupTree{{Path: "docker/dead"}}})
	case effect.RemoveCgroups:
		l.violate(!l.entrypoint || l.signalled, "cgroups were swept by the wrong launcher, or after a signal")
		l.sendAfter(time.Second, event.CgroupsRemoved{})
	case effect.TerminateCommand:
		l.after(l.upTo(10*time.Second), l.commandExits)
	case effect.ReadDeletionStatus:
		l.violate(!l.config.HasToken, "a question without a token")
		l.sendAfter(l.latency, event.DeletionStatusRead{Status: l.deletionStatus(l)})
	case effect.ReadPod:
		l.sendAfter(l.latency, l.dryRun())
	case effect.PostNamedEvent:
		if !l.requestError().Failed() {
			l.events[e.Name] = true
		}
	case effect.CheckEventName:
		l.sendAfter(l.latency, event.NameChecked{Exists: l.events[e.Name], Err: l.requestError()})
	case effect.PostEvent:
		l.sendAfter(l.latency, event.Posted{ID: e.ID, Err: l.requestError()})
	case effect.DeletePod:
		l.deletePod(e)
	default:
		l.shutDown(e)
	}
}

// shutDown imitates the effects of a shutdown, and checks its budget.
func (l *launcher) shutDown(e effect.Effect) {
	switch e := e.(type) {
	case effect.CancelWork:
		l.violate(l.endedAt != never, "a second shutdown")
		l.endedAt = l.now
	case effect.WriteTerminationMessage:
		l.writingMessage = true
		l.after(0, func() { l.writingMessage = false })
		l.sendAfter(0, event.TerminationMessageWritten{})
	case effect.RunHooks:
		l.violate(l.writingMessage, "the hooks began before the termination message was written")
		l.hooksRuns++
		l.violate(!l.entrypoint || l.hooksRuns > 1, "hooks that are not this launcher's to run")
		l.end.Reason = e.Reason
		if l.onEnd != nil {
			l.onEnd()
		}
		l.sendAfter(min(l.hookTime, l.timeUntil(e.Deadline)), event.HooksFinished{})
	case effect.RemoveClusters:
		l.removeClusters(e)
	case effect.ReleaseDaemon:
		l.release()
	case effect.StopProcesses:
		keepsDeadline := l.knowsDeadline() && (!l.config.Sidecar.HasCommand || !l.hasLeastGrace())
		l.violate(keepsDeadline && l.since(e.Deadline) > l.killAt+100*time.Millisecond, "the budget ends after SIGKILL")
		l.sendAfter(min(l.upTo(time.Second), max(l.since(e.Deadline)-l.now, 0)), event.ProcessesStopped{})
	case effect.Exit:
		l.exit(e)
	}
}

// hasLeastGrace reports whether the shutdown began so late that a removal and a command's end get overtime.
func (l *launcher) hasLeastGrace() bool {
	return l.killAt-l.endedAt <= policy.LeastGrace+100*time.Millisecond
}

// timeUntil checks a deadline of the cleanup against the kubelet's.
func (l *launcher) timeUntil(deadline time.Time) time.Duration {
	l.violate(l.knowsDeadline() && l.since(deadline) > l.killAt+100*time.Millisecond, "the cleanup plans for time after SIGKILL")
	return max(l.since(deadline)-l.now, 0)
}

func (l *launcher) removeClusters(e effect.RemoveClusters) {
	// A launcher cannot know of an agent that has appeared since its last reading.
	needed := l.workingAgentSince(l.lastCertainTime()) && !l.signalled && !e.OwnDaemonOnly
	l.violate(!l.entrypoint || needed, "clusters were removed next to a working agent")
	// No kubelet gives a forced deletion more than the pod's own grace period.
	longest := shutdownTimeout
	if own := l.config.GracePeriod; own != nil {
		longest = min(longest, *own-3*time.Second)
	}
	l.violate(l.status == record.Gone && l.grace <= policy.LeastGrace && l.since(e.Deadline) < l.endedAt+longest/5*4,
		"a removal is abandoned early in a forced deletion")
	took := min(l.upTo(2*time.Second), max(l.since(e.Deadline)-l.now, 0))
	if !l.hasLeastGrace() {
		took = min(took, l.timeUntil(e.Deadline))
	}
	l.release = func() {}
	if l.config.Sidecar.HasCommand {
		l.release = func() { l.sendAfter(took, event.ClustersRemoved{}) }
		return
	}
	l.sendAfter(took, event.ClustersRemoved{})
}

// lastCertainTime is a time by which every launcher has read the state directory again.
func (l *launcher) lastCertainTime() time.Duration {
	if l.stalledUntil > l.now-2*time.Second {
		return l.now - 30*time.Second
	}
	return l.now - 100*time.Millisecond
}

func (l *launcher) exit(e effect.Exit) {
	l.violate(l.entrypoint && l.hooksRuns != 1, "the hooks have not run")
	l.violate(e.Code == 0 && e.Record.Verdict.Reason != cause.Finished, "exit code 0 without a good end")
	l.end = e.Record.Verdict
	if l.file != nil && l.stalledUntil <= l.now {
		l.file.record = e.Record
	}
	l.leave()
	if l.onExit != nil {
		l.onExit(l)
	}
}

func (l *launcher) commandExits() {
	if l.commandRuns {
		l.commandRuns = false
		l.send(event.CommandExited{})
	}
}

func (l *launcher) dryRun() event.PodRead {
	switch {
	case l.mayNotDelete:
		return event.PodRead{Err: event.RequestError{Message: "403"}}
	case l.onlyEvicts:
		return event.PodRead{Err: l.requestError()}
	}
	return event.PodRead{Pod: &l.object, Err: l.requestError()}
}

func (l *launcher) requestError() event.RequestError {
	l.requests++
	switch {
	case !l.config.HasToken:
		return event.RequestError{Message: "no token", NoToken: true}
	case !l.signalled && l.oneIn(l.errorRate): // after a signal there is time for only one more attempt
		return event.RequestError{Message: "500", Transient: true}
	}
	return event.RequestError{}
}

func (l *launcher) deletePod(e effect.DeletePod) {
	l.violate(!l.entrypoint || l.workingAgentSince(l.lastCertainTime()), "the pod was deleted next to a working agent")
	wanted := func(agent *launcher) bool { return agent.failed() && agent.wantsDeletion() }
	l.violate(!slices.ContainsFunc(l.launchers, wanted), "the pod was deleted without a failure, or against the setting")
	err := l.requestError()
	l.sendAfter(l.latency, event.PodDeleted{Err: err})
	switch {
	case err.Failed():
	case e.Grace != nil && *e.Grace == 0:
		l.deletedBy = l
		l.terminate(record.Gone, 0)
	default:
		l.deletedBy = l
		l.terminate(record.Terminating, 30*time.Second)
	}
}

func (l *launcher) wantsDeletion() bool {
	selfDelete := l.config.Effective.SelfDelete
	return selfDelete == setting.DeleteAlways || selfDelete == setting.DeleteAuto && l.object.Spec.RestartPolicy == "Never"
}

func (l *launcher) syncState(e effect.SyncState) {
	if !l.alive {
		return
	}
	synced := event.StateSynced{ID: l.config.ID, Saved: e.Publish, Known: true}
	if e.Publish {
		l.save(e.Record)
		synced.ID = l.file.id
	}
	for _, f := range l.files {
		if f.owner != l {
			peer := f.peer()
			peer.Alive = peer.Alive && !l.locksHidden
			synced.Peers = append(synced.Peers, peer)
		}
	}
	l.send(synced)
}

// save makes a new file if the old one has been wiped.
func (l *launcher) save(own record.Record) {
	if !slices.Contains(l.files, l.file) {
		if l.file != nil {
			l.file.emptied = true
			l.file.unlock()
		}
		l.file = &file{owner: l, id: fmt.Sprintf("%s%08x", l.config.ID[:8], l.scheduled)}
		l.files = append(l.files, l.file)
		l.seenAt = min(l.seenAt, l.now)
	}
	l.file.record = own
}

func (l *launcher) watch(agent record.Peer) {
	i := slices.IndexFunc(l.files, func(f *file) bool { return f.id == agent.ID })
	if i < 0 {
		l.sendAfter(0, event.AgentUnlocked{Agent: record.Peer{Role: agent.Role, ID: agent.ID}})
		return
	}
	f := l.files[i]
	l.sendAfter(0, event.AgentWatched{})
	f.watchers = append(f.watchers, l)
	if !f.owner.alive {
		f.unlock()
	}
}
