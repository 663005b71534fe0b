package launcher

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Agent runs and supervises a Jenkins agent, cleans up, and returns the exit
// code. args are the agent's options, and environ is as os.Environ returns it.
func Agent(args, environ []string) int {
	l := newLauncher(policy.Agent, environ)
	l.enterPod(record.Agent, record.Record{
		Link: record.Connecting, SelfDelete: l.settings.SelfDelete, KindCleanup: l.settings.KindCleanup,
		HoldOnFailure: time.Duration(l.settings.HoldOnFailure), DrainTimeout: time.Duration(l.settings.DrainTimeout),
		ShutdownTimeout: time.Duration(l.settings.ShutdownTimeout),
	})
	agent := withContext(l.init.Context(), func() *spec.Agent {
		return spec.Configure(args, l.env, l.settings.CAFile, spec.Shell(l.init, l.env))
	})
	join := func() error { return l.joinAsAgent(agent != nil && !agent.NeedWorkDir) }
	go func() {
		hasToken := l.hasToken()
		l.member.Update(func(r *record.Record) { r.HasToken = hasToken })
		if err := join(); err != nil {
			l.log.Info().Hint("set LAUNCHER_STATE_DIR to a writable volume").Msgf("sidecars and the status command will not see this agent: %v", err)
		}
		l.keepHouse(join)
	}()
	end := l.runAgent(agent)
	end.publish = func() bool { return join() == nil && l.member.Save() }
	return l.shutDown(end)
}

func (l *launcher) runAgent(agent *spec.Agent) ending {
	if agent == nil || l.init.Signal() != 0 {
		return ending{cause: cause.Signalled(l.init.Signal())}
	}
	l.hideSecrets(agent)
	l.summary.agent = agent.Name.Value
	for _, warning := range agent.Warnings {
		l.log.Warn().Msg(warning)
	}
	if c := cause.Invalid(slices.Concat(l.problems, agent.Problems)...); c.Failed() {
		return ending{cause: c}
	}
	l.member.Update(func(r *record.Record) {
		r.Variables = agent.Variables()
		maps.DeleteFunc(r.Variables, func(_, value string) bool { return agent.Secrets.String(value) != value })
	})
	return newSupervisor(l, agent).run()
}

func (l *launcher) joinAsAgent(makeWorkDir bool) error {
	if l.settings.StateDir == "" || l.visitor {
		return nil
	}
	if makeWorkDir {
		_ = os.MkdirAll(filepath.Dir(filepath.Clean(l.settings.StateDir)), 0o777) // as the JVM would; Join tells of a failure
	}
	return l.member.Join()
}
