package loop

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/jars"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/shutdown"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/start"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// jenkinsWaits is how long a build waits for an agent that has lost its connection.
const jenkinsWaits = 5 * time.Minute

// agentState says which machine is in charge of an agent.
type agentState string

const (
	starting    agentState = "starting"
	supervising agentState = "supervising"
	agentEnded  agentState = "ended"
)

// agentRole runs a Jenkins agent.
type agentRole struct {
	*Loop
	agentState agentState
	clock      runningClock
	failures   *failures.Reporter
	start      *start.Machine
	jars       *jars.Machine
	// supervisor is nil until the start has succeeded.
	supervisor *supervise.Machine
	// build is set from then until the pod works, if Jenkins has made the pod.
	build *waitingBuild

	options event.AgentOptions
	result  shutdown.Ending
	uptime  uptime
	// hasBuild is set once a build has made its workspace.
	hasBuild bool
	// exitedAfterSignal is set if the JVM has exited while its log was being flushed.
	exitedAfterSignal bool
	loggedNotShared   bool
}

func newAgentRole(now time.Time, l *Loop) *agentRole {
	a := &agentRole{
		Loop:       l,
		agentState: starting,
		clock:      newRunningClock(now),
		failures:   failures.NewReporter(l.out, l.config.Agent.EventAfter),
		jars:       jars.New(l.out, l.config.Agent.HasJarCache),
	}
	if !l.notEntrypoint && l.config.HasStateDir {
		l.peers.Publish()
	}
	switch {
	case l.signal != 0:
		a.end(cause.Signalled(l.signal))
	case l.config.Invalid.Failed():
		a.end(l.config.Invalid)
	default:
		config := start.Config{Timeout: l.config.Agent.StartTimeout, RunHooks: !l.notEntrypoint}
		a.start = start.New(now, config, l.out, a.failures)
	}
	return a
}

func (a *agentRole) handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.StateSynced:
		a.logNotShared(e.NotShared)
	case event.Sampled:
		a.hasBuild = a.hasBuild || e.HasBuild
	}
	if a.agentState == agentEnded {
		return
	}
	a.clock.advance(now, a.runningDeadline())
	a.jars.Handle(now, e)
	if signalled, ok := e.(event.Signalled); ok {
		a.onSignal(signalled.Signal)
		return
	}
	if a.build != nil {
		a.handleForBuild(now, e)
	}
	switch {
	case a.agentState == starting:
		a.start.Handle(a.clock.now, e)
	case a.drain.State() == drain.Deciding:
		a.handleAfterSignal(e)
	default:
		a.supervisor.Handle(a.clock.now, e)
	}
}

func (a *agentRole) logNotShared(why string) {
	if why == "" || a.loggedNotShared {
		return
	}
	a.loggedNotShared = true
	a.out.Add(effect.Log{
		Level:   effect.Info,
		Message: "sidecars and the status command will not see this agent: " + why,
		Hint:    "set LAUNCHER_STATE_DIR to a writable volume",
	})
}

func (a *agentRole) step(now time.Time) {
	if a.agentState == starting {
		a.stepStart(now)
	}
	if a.agentState == supervising && a.drain.State() != drain.Deciding {
		a.supervisor.Step(a.clock.now)
		if a.supervisor.State() == supervise.Ended {
			a.end(a.supervisor.Verdict())
			a.result.Replace = a.supervisor.Replaces() && a.result.Cause.Failed()
		}
	}
	if a.agentState == supervising && a.build != nil {
		a.stepBuild(now)
	}
	if a.agentState != agentEnded && a.drain.Active() {
		a.stepDrain(now)
	}
	if a.agentState != agentEnded && a.failures.Step(a.clock.now) && !a.notEntrypoint {
		// The cause must outlive a pod that Jenkins deletes.
		a.poster.Post(now, policy.OngoingFailure(a.peers.ID(), a.failures.Last()))
	}
	a.uptime.update(now, a.agentState != agentEnded && a.link() == record.Connected)
}

func (a *agentRole) stepStart(now time.Time) {
	a.start.Step(a.clock.now)
	switch a.start.State() {
	case start.Failed:
		a.end(a.start.Cause())
	case start.Ready:
		a.agentState = supervising
		a.options = a.start.Options()
		config := supervise.Config{Limits: a.config.Agent.Limits, Options: a.options, Backoff: a.config.Agent.Backoff}
		a.build = a.newWaitingBuild(now)
		if a.build != nil {
			config.Pod = supervise.UncheckedPod
		}
		a.supervisor = supervise.New(a.clock.now, config, a.out, a.failures)
	default:
	}
}

// onSignal first reads the rest of the JVM's log. At a build's normal end, the signal races the dismissal.
func (a *agentRole) onSignal(signal cause.Signal) {
	switch {
	case a.agentState == starting:
		a.endTerminated(a.start.Cause(), "")
	case signal == cause.SIGTERM && a.drain.Active():
	case a.supervisor.Dismissed():
		a.end(supervise.Dismissal())
	case signal == a.signal && a.drain.State() == drain.Deciding:
		a.out.Add(effect.FlushLog{})
	default:
		a.endTerminated(a.supervisor.WhyNotConnected(), "")
	}
}

// handleAfterSignal takes the events until the JVM's log is flushed.
// What the signal itself has done to the JVM or to the network is no failure.
func (a *agentRole) handleAfterSignal(e event.Event) {
	switch e := e.(type) {
	case event.JVMExited:
		a.exitedAfterSignal = true
	case event.Logged:
		if e.Kind == agentlog.Dismissed {
			a.end(supervise.Dismissal())
		} else if a.mayDrain() {
			a.supervisor.Handle(a.clock.now, e)
		}
	case event.LogFlushed:
		if !a.mayDrain() {
			a.endTerminated(a.supervisor.WhyNotConnected(), "")
			return
		}
		a.drain.Begin(a.config.ShutdownTimeout)
		a.drain.SetLimit(timer.At(a.drain.SignalledAt().Add(a.drainTimeout())))
	}
}

func (a *agentRole) drainTimeout() time.Duration {
	if a.notEntrypoint {
		return 0
	}
	return a.config.Agent.DrainTimeout
}

func (a *agentRole) mayDrain() bool {
	return a.signal == cause.SIGTERM && a.drainTimeout() > 0 && a.link() == record.Connected && !a.exitedAfterSignal
}

// stepDrain ends a drain when the build or the time is over.
// While the socket is open a dismissal ends nothing: Jenkins closes the connection next, and a build cannot do that.
func (a *agentRole) stepDrain(now time.Time) {
	ends, why := a.drain.Ends()
	switch {
	case a.supervisor.Dismissed() && (ends.Due(now) || !a.supervisor.HoldsConnection()):
		a.end(supervise.Dismissal())
	case ends.Due(now):
		a.endTerminated(a.supervisor.WhyNotConnected(), why)
	case a.uptime.downFor(now) >= jenkinsWaits:
		a.endTerminated(a.supervisor.WhyNotConnected(), "Jenkins has given up on the build by now")
	default:
		a.pollPodStatus(now)
		if a.drain.Step(now) {
			left := ends.Time().Sub(now).Round(time.Second)
			a.out.Log(effect.Info, fmt.Sprintf("draining: received SIGTERM, and the build may go on for %s", left))
		}
	}
}

func (a *agentRole) end(c cause.Cause) {
	if a.signal != 0 && c.Failed() {
		// The pod is going anyway, and only a signal's exit code makes the plugin retry the build.
		a.endTerminated(c, "")
		return
	}
	a.agentState = agentEnded
	a.result = shutdown.Ending{Cause: c}
	// Nothing but a signal or Jenkins itself says that the build is over.
	a.result.MayComeBack = a.signal == 0 && c != supervise.Dismissal() && a.config.Position.ParentMayGoOn()
}

// endTerminated names the last failure too. Jenkins may have given up first, and then shows just these lines.
func (a *agentRole) endTerminated(lastFailure cause.Cause, why string) {
	c := cause.Signalled(a.signal)
	if lastFailure.Failed() {
		c.Message += fmt.Sprintf(" while not connected (%s: %s)", lastFailure.Reason, lastFailure.Message)
		c.Hint = lastFailure.Hint
	}
	if why != "" {
		c.Message += "; " + why
	}
	a.agentState = agentEnded
	a.result = shutdown.Ending{Cause: c, LastFailure: lastFailure}
	a.result.Evicted = policy.BuildEvicted(a.peers.ID(), record.Record{Verdict: c, Link: a.link(), HasBuild: a.hasBuild})
}

func (a *agentRole) ending() (shutdown.Ending, bool) {
	return a.result, a.agentState == agentEnded
}

// name returns the agent's name, as far as it is known.
func (a *agentRole) name() string {
	return cmp.Or(a.options.Name, a.config.Agent.Name)
}

func (a *agentRole) link() record.Link {
	if a.supervisor == nil {
		return record.Connecting
	}
	return a.supervisor.Link()
}

// runningDeadline is the deadline of the machines that use the running clock.
func (a *agentRole) runningDeadline() timer.Timer {
	next := a.failures.Deadline()
	if a.link() != record.Connected {
		next = timer.Earliest(next, timer.At(a.clock.nextBeat))
	}
	switch {
	case a.agentState == starting:
		return timer.Earliest(next, a.start.Deadline())
	case a.agentState == supervising && a.drain.State() != drain.Deciding:
		return timer.Earliest(next, a.supervisor.Deadline())
	}
	return timer.Never()
}

func (a *agentRole) deadline() timer.Timer {
	return timer.Earliest(a.clock.onWallClock(a.runningDeadline()), a.buildDeadline(), a.jars.Deadline())
}

func (a *agentRole) interval(time.Time) time.Duration {
	return peers.IdleInterval
}

func (a *agentRole) describe(r *record.Record) {
	r.SelfDelete = a.config.Effective.SelfDelete
	r.KindCleanup = a.config.Effective.KindCleanup
	r.HoldOnFailure = a.config.Effective.Hold
	r.DrainTimeout = a.config.Agent.DrainTimeout
	r.ShutdownTimeout = a.config.ShutdownTimeout
	r.AgentName = a.name()
	r.HasBuild = a.hasBuild
	r.Variables = a.options.Variables
	r.Link = a.link()
	r.LastFailure = a.failures.Last()
	r.EventDue = a.failures.EventDue()
	r.Dismissed = a.supervisor != nil && a.supervisor.Dismissed()
}
