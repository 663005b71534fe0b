package loop

import (
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/shutdown"
)

// mustStay reports whether an agent's exit would abort a build that another agent of the pod runs.
func (l *Loop) mustStay(ending shutdown.Ending) bool {
	isAgent := l.config.Role == record.Agent && !l.notEntrypoint
	return isAgent && ending.Cause.Failed() && slices.ContainsFunc(l.peers.View(), record.Peer.MayBeBuilding)
}

func (l *Loop) stayAsSidecar(now time.Time, failure cause.Cause) {
	l.out.Add(effect.CancelCheck{})
	l.out.Add(effect.TerminateJVM{})
	l.out.Add(effect.Pin{})
	l.out.Add(effect.Log{
		Level:   effect.Warn,
		Reason:  failure.Reason,
		Message: failure.Message + "; another agent of this pod is connected, so this container stays",
		Hint:    failure.Hint,
	})
	l.nowSidecar = true
	l.config.Role = record.Sidecar
	l.config.Invalid = cause.Cause{}
	l.incidents.Role = record.Sidecar
	l.role = newSidecarRole(now, l)
}

// owesRecord reports whether an agent that has ended well must wait for a state volume that hangs.
// Its sidecars would take an exit without a record for a crash.
func (l *Loop) owesRecord() bool {
	endedWell := l.config.Role == record.Agent && l.signal == 0 && !l.shutdown.Ending().Cause.Failed()
	return endedWell && !l.shutdown.Recorded() && len(l.peers.View()) > 0
}

func (l *Loop) beginShutdown(now time.Time, ending shutdown.Ending) {
	l.state = shuttingDown
	l.shutdown = shutdown.New(now, shutdown.Config{
		Timeout:      l.config.ShutdownTimeout,
		PodName:      l.config.PodName,
		PodNamespace: l.config.PodNamespace,
		GracePeriod:  l.config.GracePeriod,
		Backoff:      l.config.RequestBackoff,
		Situation:    l.situation,
		PodDeadline:  l.drain.PodDeadline,
		CommandRuns:  l.commandRuns,
		JVMRuns:      func() bool { return l.jvmRuns },
		Out:          l.out,
		Peers:        l.peers,
		Poster:       l.poster,
	}, ending)
}

func (l *Loop) commandRuns() bool {
	sidecar, ok := l.role.(*sidecarRole)
	return ok && sidecar.commandRuns()
}

func (l *Loop) exit(now time.Time) {
	l.state = exited
	exit := effect.Exit{Code: l.shutdown.ExitCode(), Cause: l.shutdown.Ending().Cause, Record: l.record()}
	if l.config.Role == record.Cleanup {
		exit.Code = l.cleanupExitCode()
	}
	if agent, ok := l.role.(*agentRole); ok && !l.notEntrypoint {
		exit.Summary = l.summary(now, agent)
	}
	l.out.Add(exit)
}

func (l *Loop) cleanupExitCode() int {
	result := l.shutdown.Result()
	switch {
	case l.signal != 0:
		return cause.Signalled(l.signal).ExitCode()
	case result.HooksFailed > 0 || result.RemovalFailed || result.Abandoned:
		return 1
	}
	return 0
}

func (l *Loop) summary(now time.Time, agent *agentRole) *effect.Summary {
	summary := agent.summary()
	summary.BuildURL = l.poster.BuildURL
	summary.Shutdown = now.Sub(l.shutdown.Began())
	summary.LastFailure = l.shutdown.Ending().LastFailure.Reason
	summary.OOMKills = l.usage.OOMKills()
	summary.HooksFailed = l.shutdown.Result().HooksFailed
	summary.NodesRemoved = l.shutdown.Result().NodesRemoved
	summary.Records = l.incidents.Records(l.record())
	if agent.drained() {
		summary.Drain = new(l.shutdown.Began().Sub(l.drain.SignalledAt()))
	}
	return &summary
}
