package launcher

import (
	"context"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/waits"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

// daemonPoll is how often a sidecar looks whether its command has become a Docker daemon.
const daemonPoll = 150 * time.Millisecond

func (s *supervisor) pending(c cause.Cause) {
	s.send(supervise.Event{Kind: supervise.Pending, Cause: c})
}

func (s *supervisor) waitForDependencies() {
	waiter := waits.Waiter{Dependencies: s.settings.WaitFor, Env: s.env, Certificates: s.agent.Load().Certificates, Store: s.store}
	began := time.Now()
	if !waiter.Wait(s.watching, s.pending) {
		return
	}
	if took := time.Since(began).Round(time.Millisecond); len(s.settings.WaitFor) > 0 {
		s.log.Info().Seconds("seconds", took).Msgf("all of LAUNCHER_WAIT_FOR is up after %s", took)
	}
	s.send(supervise.Event{Kind: supervise.Done})
}

func (s *supervisor) runStartHooks() {
	var failure cause.Cause
	if !s.visitor {
		failure = hooks.Runner{Init: s.init, Log: s.log, Settings: &s.settings, Env: s.childEnv}.RunStart(s.watching, s.pending)
	}
	s.send(supervise.Event{Kind: supervise.Done, Cause: failure})
}

// announceDaemon tells an agent that waits for Docker when the sidecar's own daemon is up.
// It gives up once an agent is connected, and slows down while none has come.
func (l *launcher) announceDaemon(ctx context.Context) {
	for began := time.Now(); !kind.OwnDaemonIsUp(ctx, l.env); {
		_, connected := l.store.Status()
		pause := daemonPoll
		if time.Since(began) > 2*time.Minute {
			pause = lastPoll
		}
		if connected || !retry.Sleep(ctx, pause) {
			return
		}
	}
	l.member.Update(func(r *record.Record) { r.DockerReady = true })
}
