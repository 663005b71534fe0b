package launcher

import (
	"context"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
)

// newCheck returns the context for a check, and ends any earlier one.
func (r *runner) newCheck() context.Context {
	r.cancelCheck()
	ctx, cancel := context.WithCancel(r.work)
	r.cancelCheck = cancel
	return ctx
}

// preflight also works out the JVM's tuning, which reads large files, so that the start need not wait for that.
func (s *services) preflight(ctx context.Context, e effect.Preflight, agent *spec.Agent, tuning func() []string) {
	go tuning()
	report := preflight.Local(agent)
	if s.settings.Preflight && !report.Failure().Failed() {
		report = append(report, preflight.Network(ctx, agent)...)
	}
	tuning()
	if ctx.Err() != nil {
		return // it was cut short, and has found nothing
	}
	for _, check := range report {
		s.log.Debug().Msgf("preflight: %s: %s: %s%s", check.Name, check.Outcome, check.Detail, check.Cause.Message)
	}
	s.send(event.Checked{ID: e.ID, Cause: report.Failure()})
}

func (s *services) diagnose(ctx context.Context, e effect.Diagnose, agent *spec.Agent) {
	found := preflight.Diagnose(ctx, agent, e.Logged, s.settings.Preflight, e.SecretWorked)
	if ctx.Err() == nil {
		s.send(event.Checked{ID: e.ID, Cause: found})
	}
}
