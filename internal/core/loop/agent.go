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
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/start"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// jenkinsWaits is how long a build waits for an agent that has lost its connection.
const jenkinsWaits = 5 * time.Minute

// agentRole runs a Jenkins agent.
type agentRole struct {
	*Loop
	clock    runningClock
	failures *failures.Reporter
	start    *start.Machine
	jars     *jars.Machine
	// supervisor is nil until the start has succeeded.
	supervisor *supervise.Machine
	// build is set from then until the pod works, if Jenkins has made the pod.
	build *waitingBuild

	options event.AgentOptions
	uptime  uptime
	// hasBuild is set once a build has made its workspace.
	hasBuild bool
	// exitedAfterSignal is set if the JVM has exited while its log was being flushed.
	exitedAfterSignal bool
	loggedNotShared   bool
}

func newAgentRole(now time.Time, l *Loop) *agentRole {
	a := &agentRole{
		Loop:     l,
		clock:    runningClock{now: now, nextBeat: now.Add(heartbeat)},
		failures: failures.NewReporter(l.out, l.config.Agent.EventAfter),
		jars:     jars.New(l.out, l.config.Agent.HasJarCache),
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
	if a.ending != nil {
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
	case a.supervisor == nil:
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
	if a.ending == nil && a.supervisor == nil {
		a.stepStart(now)
	}
	if a.ending == nil && a.supervisor != nil && a.drain.State() != drain.Deciding {
		a.supervisor.Step(a.clock.now)
		if a.supervisor.State() == supervise.Ended {
			verdict, replace := a.supervisor.Verdict()
			a.end(verdict)
			a.ending.Replace = replace && a.ending.Cause.Failed()
		}
	}
	if a.ending == nil && a.build != nil {
		a.stepBuild(now)
	}
	if a.ending == nil && a.drain.Active() {
		a.stepDrain(now)
	}
	if a.ending == nil && a.failures.Step(a.clock.now) && !a.notEntrypoint {
		// The cause must outlive a pod that Jenkins deletes.
		a.poster.Post(now, policy.OngoingFailure(a.peers.ID(), a.failures.Last()))
	}
	a.uptime.update(now, a.ending == nil && a.link() == record.Connected)
}

func (a *agentRole) stepStart(now time.Time) {
	a.start.Step(a.clock.now)
	switch a.start.State() {
	case start.Failed:
		a.end(a.start.Cause())
	case start.Ready:
		a.options = a.start.Options()
		a.config.Agent.Name = cmp.Or(a.options.Name, a.config.Agent.Name)
		a.supervisor = supervise.New(a.clock.now, supervise.Config{
			Limits:   a.config.Agent.Limits,
			Options:  a.options,
			Backoff:  a.config.Agent.Backoff,
			Out:      a.out,
			Failures: a.failures,
		})
		a.beginWaitingBuild(now)
	}
}

// onSignal first reads the rest of the JVM's log. At a build's normal end, the signal races the dismissal.
func (a *agentRole) onSignal(signal cause.Signal) {
	switch {
	case a.supervisor == nil:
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
		a.drain.SetLimit(timer.At(a.drain.SignalledAt().Add(a.config.Agent.DrainTimeout)))
	}
}

func (a *agentRole) mayDrain() bool {
	drains := a.config.Agent.DrainTimeout > 0 && !a.notEntrypoint
	return drains && a.signal == cause.SIGTERM && a.link() == record.Connected && !a.exitedAfterSignal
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
	a.ending = &policy.Ending{Cause: c}
	// Nothing but a signal or Jenkins itself says that the build is over.
	a.ending.MayComeBack = a.signal == 0 && c != supervise.Dismissal() && a.config.Position.ParentMayGoOn()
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
	a.ending = &policy.Ending{Cause: c, LastFailure: lastFailure}
	a.ending.Evicted = policy.BuildEvicted(a.peers.ID(), record.Record{Verdict: c, Link: a.link(), HasBuild: a.hasBuild})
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
	case a.supervisor == nil:
		return timer.Earliest(next, a.start.Deadline())
	case a.drain.State() != drain.Deciding:
		return timer.Earliest(next, a.supervisor.Deadline())
	}
	return timer.Never()
}

func (a *agentRole) deadline() timer.Timer {
	next := timer.Earliest(a.runningDeadline().Add(a.clock.frozen), a.jars.Deadline())
	if a.build == nil {
		return next
	}
	// Heartbeats and samples come often enough for all else that the build waits for.
	return timer.Earliest(next, a.build.history.Deadline())
}

func (a *agentRole) describe(r *record.Record) {
	r.SelfDelete = a.config.Effective.SelfDelete
	r.KindCleanup = a.config.Effective.KindCleanup
	r.HoldOnFailure = a.config.Effective.Hold
	r.DrainTimeout = a.config.Agent.DrainTimeout
	r.ShutdownTimeout = a.config.ShutdownTimeout
	r.AgentName = a.config.Agent.Name
	r.HasBuild = a.hasBuild
	r.Variables = a.options.Variables
	r.Link = a.link()
	r.LastFailure = a.failures.Last()
	r.EventDue = a.failures.EventDue()
	r.Dismissed = a.supervisor != nil && a.supervisor.Dismissed()
}
