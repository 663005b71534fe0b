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
func (l *Loop) mustStay() bool {
	isAgent := l.config.Role == record.Agent && !l.notEntrypoint
	return isAgent && l.ending.Cause.Failed() && slices.ContainsFunc(l.peers.View(), record.Peer.MayBeBuilding)
}

func (l *Loop) stayAsSidecar(now time.Time) {
	failure := l.ending.Cause
	failure.Message += "; another agent of this pod is connected, so this container stays"
	l.out.Add(effect.CancelCheck{})
	l.out.Add(effect.TerminateJVM{})
	l.out.Add(effect.Pin{})
	l.out.LogCause(effect.Warn, failure)
	l.ending = nil
	l.nowSidecar = true
	l.config.Role = record.Sidecar
	l.config.Invalid = cause.Cause{}
	l.incidents.Role = record.Sidecar
	l.role = newSidecarRole(now, l)
}

// owesRecord reports whether an agent that has ended well must wait for a state volume that hangs.
// Its sidecars would take an exit without a record for a crash.
func (l *Loop) owesRecord() bool {
	endedWell := l.config.Role == record.Agent && l.signal == 0 && !l.ending.Cause.Failed()
	return endedWell && !l.shutdown.Recorded() && len(l.peers.View()) > 0
}

func (l *Loop) beginShutdown(now time.Time) {
	l.state = shuttingDown
	l.shutdown = shutdown.New(now, shutdown.Config{
		Timeout:      l.config.ShutdownTimeout,
		PodName:      l.config.PodName,
		PodNamespace: l.config.PodNamespace,
		GracePeriod:  l.config.GracePeriod,
		Backoff:      l.config.RequestBackoff,
		Situation:    l.situation,
		Out:          l.out,
		Peers:        l.peers,
		Poster:       l.poster,
	}, *l.ending)
}

func (l *Loop) exit(now time.Time) {
	l.state = exited
	exit := effect.Exit{Code: l.exitCode(), Record: l.record()}
	if agent, ok := l.role.(*agentRole); ok && !l.notEntrypoint {
		exit.Summary = agent.summary(now)
	}
	l.out.Add(exit)
}

func (l *Loop) exitCode() int {
	result := l.shutdown.Result()
	switch {
	case l.ending.CommandStatus != nil && l.ending.Cause.Reason == cause.Finished:
		return *l.ending.CommandStatus
	case l.config.Role != record.Cleanup:
		return l.ending.Cause.ExitCode()
	case l.signal != 0:
		return l.signal.ExitCode()
	case result.HooksFailed > 0 || result.RemovalFailed || result.Abandoned:
		return 1
	}
	return 0
}
