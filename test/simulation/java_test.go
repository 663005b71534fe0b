package simulation

import (
	"net/netip"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
)

const agentPort = 50000

var (
	down      = cause.Cause{Reason: cause.Unreachable, Message: "down", Outage: true}
	refused   = cause.Cause{Reason: cause.Unreachable, Message: "the tunnel refuses", Transient: true}
	notFound  = cause.Cause{Reason: cause.HostNotFound, Message: "no such host"}
	unknown   = cause.Cause{Reason: cause.UnknownAgent, Message: "no such agent"}
	busy      = cause.Cause{Reason: cause.AlreadyConnected, Message: "busy"}
	jarTooOld = cause.Cause{Reason: cause.IncompatibleAgent, Message: "upgraded", Remedy: cause.Remedy{FetchJar: true}}
	noJar     = cause.Cause{Reason: cause.UnexpectedResponse, Message: "the jar is not served"}
)

// period is a time in which each attempt meets one fault, or none.
type period struct {
	from  time.Duration
	fault cause.Cause
}

// java is a model of the controller and of the agent's JVM.
type java struct {
	*launcher
	// periods is the controller's history. The last one never ends.
	periods   []period
	reconnect time.Duration
	// preparation is how long the waits and the start hooks take.
	preparation time.Duration
	// checkTime and attemptTime return how long a check and an attempt take.
	checkTime, attemptTime func() time.Duration

	// slowStart is how long each JVM is throttled after startedAt, before its first attempt can end.
	slowStart, startedAt time.Duration

	// An old agent exits after a failure.
	old bool
	// Whatever the controller does, a wrong preflight fails, and a blind one passes.
	wrongPreflight, blindPreflight bool
	// badArchive kills each JVM that is started with it.
	badArchive bool
	// servesJar says whether a download works. nextJarIsNew and jarIsNew follow from one.
	servesJar, nextJarIsNew, jarIsNew bool

	// watched is set if the kernel shows the JVM's sockets. Each of these is an inode, or 0.
	watched                 bool
	ownSocket, pluginSocket uint32
	// hasPlugin is set if each JVM opens a socket to the controller's port before it connects.
	hasPlugin bool
	inodes    uint32

	// run counts up with each start and each exit, so that a dead JVM does nothing more.
	run                      int
	runs                     bool
	connected, everConnected bool
	dismissed                bool
	waitingSince             time.Duration
	lastFailure              time.Duration
	crashes                  int
}

// newAgent returns an agent with the default settings, and a controller that works.
func (p *pod) newAgent() *java {
	j := &java{launcher: p.newLauncher(record.Agent), periods: []period{{}}}
	j.java = j
	j.checkTime = func() time.Duration { return p.upTo(time.Second) }
	j.attemptTime = j.checkTime
	j.config.Agent = loop.AgentConfig{
		Limits: supervise.Limits{
			Connect: time.Minute, Outage: 15 * time.Minute, Replace: 5 * time.Minute,
			Refusal: 30 * time.Second, RefusalConnected: 5 * time.Minute,
		},
		StartTimeout: time.Minute,
		EventAfter:   20 * time.Second,
		Backoff:      backoff.NewConstantBackOff(time.Second + p.upTo(time.Second)),
	}
	return j
}

func (j *java) do(e effect.Effect) {
	switch e := e.(type) {
	case effect.WaitForDependencies:
		j.prepare(cause.DependencyNotReady)
	case effect.RunStartHooks:
		j.prepare(cause.StartHookFailed)
	case effect.Configure:
		j.waitingSince = j.now
		j.sendAfter(0, event.StepDone{Options: event.AgentOptions{Name: j.config.Agent.Name, Reconnect: j.reconnect}})
	case effect.Preflight:
		j.check(e.ID)
	case effect.Diagnose:
		j.check(e.ID)
	case effect.Repair:
		j.violate(!j.config.Agent.Limits.FetchJar, "a download against the setting")
		j.after(j.upTo(time.Second), j.download)
	case effect.StartJVM:
		j.startJVM(e.Tuned)
	case effect.StopJVM:
		j.violate(j.connected, "a connected agent was stopped")
		j.run++
		j.after(j.upTo(time.Second), func() { j.exitJVM(143) })
	case effect.TerminateJVM:
		j.run++
	case effect.ReadCPUWait:
		j.sendAfter(time.Millisecond, event.CPUWaitRead{Throttled: min(j.now-j.startedAt, j.slowStart)})
	case effect.FlushLog:
		j.sendAfter(j.upTo(50*time.Millisecond), event.LogFlushed{})
	case effect.ReadSockets:
		j.sendAfter(time.Millisecond, event.SocketsRead{Sockets: j.sockets()})
	}
}

func (j *java) prepare(reason cause.Reason) {
	j.sendAfter(0, event.Waiting{Cause: cause.Cause{Reason: reason}})
	j.sendAfter(j.preparation/2, event.StepDone{})
}

// fault returns what the controller does to an attempt with a jar.
func (j *java) fault(newJar bool) cause.Cause {
	var fault cause.Cause
	for _, p := range j.periods {
		if p.from <= j.now {
			fault = p.fault
		}
	}
	if fault == jarTooOld && newJar {
		return cause.Cause{}
	}
	return fault
}

func (j *java) check(id int) {
	j.violate(j.connected, "a request while connected")
	found := j.fault(j.nextJarIsNew)
	if j.wrongPreflight {
		found = notFound
	} else if found.FromJenkins() || j.blindPreflight {
		found = cause.Cause{} // preflight sends no secret
	}
	j.sendAfter(j.checkTime(), event.Checked{ID: id, Cause: found})
}

func (j *java) download() {
	if !j.servesJar {
		j.send(event.Repaired{Cause: noJar})
		return
	}
	j.nextJarIsNew = true
	j.send(event.Repaired{})
}

// inJVM is after, for as long as the present JVM lives.
func (j *java) inJVM(d time.Duration, do func()) {
	run := j.run
	j.after(d, func() {
		if j.run == run {
			do()
		}
	})
}

func (j *java) startJVM(tuned bool) {
	j.violate(j.runs, "a second JVM")
	j.violate(j.entrypoint && j.now < j.preparation/2*2, "Java was started before its dependencies")
	j.run++
	j.runs = true
	j.jarIsNew = j.nextJarIsNew
	j.sendAfter(0, event.JVMStarted{Tuned: tuned})
	if j.badArchive && tuned {
		j.inJVM(time.Millisecond, func() { j.exitJVM(134) })
		return
	}
	if j.hasPlugin {
		j.pluginSocket = j.newInode()
	}
	j.startedAt = j.now
	j.inJVM(j.upTo(time.Second), func() {
		j.log(agentlog.Readable, cause.Cause{})
		j.attempt()
	})
}

func (j *java) newInode() uint32 {
	j.inodes++
	return j.inodes
}

func (j *java) sockets() event.Sockets {
	sockets := event.Sockets{Known: j.watched, At: j.wall()}
	if !j.watched {
		return sockets
	}
	remote := netip.AddrPortFrom(netip.IPv6Loopback(), agentPort)
	if j.ownSocket != 0 {
		sockets.List = append(sockets.List, event.Socket{Inode: j.ownSocket, Remote: remote, Established: true})
	}
	if j.pluginSocket != 0 {
		sockets.List = append(sockets.List, event.Socket{Inode: j.pluginSocket, Remote: remote, Established: true, Idle: time.Minute})
	}
	return sockets
}

func (j *java) log(kind agentlog.EventKind, c cause.Cause) {
	ports := event.Ports{Connection: []uint16{agentPort}, Attempt: []uint16{agentPort}}
	j.send(event.Logged{Kind: kind, Cause: c, Sockets: j.sockets(), Ports: ports})
}

func (j *java) attempt() {
	j.inJVM(j.attemptTime()+max(j.startedAt+j.slowStart-j.now, 0), j.finishAttempt)
	j.log(agentlog.Attempting, cause.Cause{})
}

func (j *java) finishAttempt() {
	fault := j.fault(j.jarIsNew)
	if !fault.Failed() {
		j.connected = true
		j.everConnected = true
		j.ownSocket = j.newInode()
		j.log(agentlog.Connected, fault)
		return
	}
	j.lastFailure = j.now
	j.inJVM(10*time.Second, j.attempt)
	if j.old {
		j.inJVM(time.Millisecond, func() { j.exitJVM(255) })
	}
	j.log(agentlog.AttemptFailed, fault)
}

func (j *java) building() bool {
	return j.connected && !j.dismissed && j.working()
}

// cut ends a connection.
func (j *java) cut() {
	if j.building() {
		j.hangUp()
		j.inJVM(j.upTo(10*time.Second), j.attempt)
		j.log(agentlog.Disconnected, cause.Cause{})
	}
}

func (j *java) hangUp() {
	j.connected = false
	j.ownSocket = 0
	j.waitingSince = j.now
}

// forge is a build whose own agent fails, on the same stream.
func (j *java) forge() {
	for range 1 + j.IntN(10) {
		if !j.building() {
			return
		}
		kind := pick(j.world, agentlog.Disconnected, agentlog.AttemptFailed, agentlog.Attempting, agentlog.Connected, agentlog.BailedOut)
		if kind == agentlog.AttemptFailed {
			j.log(kind, unknown)
		} else {
			j.log(kind, cause.Cause{})
		}
	}
}

// getStuck is a JVM whose threads have died. It lives on, and logs nothing but errors.
func (j *java) getStuck() {
	if !j.building() {
		return
	}
	j.hangUp()
	j.run++
	j.crashes++
	if j.hasPlugin || j.oneIn(2) {
		j.logOutOfMemory()
	}
}

func (j *java) logOutOfMemory() {
	j.inJVM(5*time.Second, j.logOutOfMemory)
	j.log(agentlog.OutOfMemory, cause.Cause{Reason: cause.AgentCrashed, Message: "OutOfMemoryError"})
}

func (j *java) crash() {
	if j.building() {
		j.crashes++
		j.waitingSince = j.now
		j.exitJVM(137)
	}
}

func (j *java) dismiss() {
	if j.building() {
		j.dismissed = true
		j.inJVM(j.upTo(time.Second), func() { j.exitJVM(0) })
		j.log(agentlog.Dismissed, cause.Cause{})
	}
}

func (j *java) exitJVM(code int) {
	j.run++
	j.runs = false
	j.connected = false
	j.ownSocket = 0
	j.pluginSocket = 0
	j.send(event.JVMExited{Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}})
}
