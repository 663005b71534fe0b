package launcher

import (
	"context"
	"maps"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/waits"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

func (s *services) waiting(c cause.Cause) {
	s.send(event.Waiting{Cause: c})
}

// peek returns what can be known of the agent from the files that exist by now.
func (s *services) peek() *spec.Agent {
	return s.reader.Peek(s.args, s.env)
}

func (s *services) waitForDependencies(ctx context.Context) {
	waiter := waits.Waiter{
		Dependencies: s.settings.WaitFor,
		Env:          s.env,
		Certificates: func() [][]byte { return s.peek().Certificates },
		Store:        s.store,
	}
	began := time.Now()
	if !waiter.Wait(ctx, s.waiting) {
		return
	}
	if len(s.settings.WaitFor) > 0 {
		took := time.Since(began).Round(time.Millisecond)
		s.log.Info().Seconds("seconds", took).Msgf("all of LAUNCHER_WAIT_FOR is up after %s", took)
	}
	s.send(event.StepDone{})
}

func (s *services) runStartHooks(ctx context.Context) {
	s.send(event.StepDone{Cause: s.hookRunner(s.peek()).RunStart(ctx, s.waiting)})
}

// hookRunner returns a runner that keeps an agent's secrets from the hooks, and masks them in their output.
func (s *services) hookRunner(agent *spec.Agent) hooks.Runner {
	s.log.Hide(agent.Secrets)
	runner := hooks.Runner{Init: s.init, Log: s.log, Settings: &s.settings, Env: maps.Clone(agent.Env)}
	if agent.SecretIsPending() {
		// A hook may be what fetches the secret.
		runner.Mask = spec.MaskSecretLike
	}
	return runner
}

func (s *services) configure() {
	reader := s.reader
	reader.Evaluate = spec.Shell(s.init, s.env)
	reader.OnWait = s.waiting
	agent := reader.Configure(s.args, s.env)
	s.log.Hide(agent.Secrets)
	s.logWarnings(agent)

	variables := agent.Variables()
	maps.DeleteFunc(variables, func(_, value string) bool { return agent.Secrets.String(value) != value })
	options := event.AgentOptions{
		Name:        agent.Name.Value,
		Reconnect:   s.settings.Reconnect(agent.NoReconnectAfter),
		NoReconnect: agent.NoReconnect,
		WebSocket:   agent.Mode == spec.WebSocket,
		OwnLogging:  agent.OwnLogging,
		Variables:   variables,
	}
	s.results <- result{agent: agent, event: event.StepDone{Cause: cause.Invalid(agent.Problems...), Options: options}}
}

func (s *services) logWarnings(agent *spec.Agent) {
	for _, warning := range agent.Warnings {
		s.log.Warn().Msg(warning)
	}
}
