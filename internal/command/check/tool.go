package check

import (
	"cmp"
	"context"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

// toolContainer checks what a container next to the agent's needs. That is neither Java nor the controller.
func toolContainer(ctx context.Context, env config.Env) Result {
	c, problems := newChecker(env)
	report := preflight.Report{c.launcherSettings(problems, "this is a container next to the agent's")}
	report = append(report, fullVolume(cmp.Or(env.Get("WORKSPACE"), "."))...)
	report = append(report, runAll(ctx, c.agentState, c.hooks, c.docker, c.mtu, c.deletion)...)
	return newResult(report, spec.Preview(nil, env, "").Secrets)
}

// Settings only validates the launcher's own variables. It opens no file that they name, and no connection.
func Settings(env config.Env) Result {
	settings, problems := config.Load(env)
	c := checker{env: env, settings: settings}
	report := preflight.Report{c.launcherSettings(problems, "the LAUNCHER_ variables are valid")}
	return newResult(report, spec.Preview(nil, env, "").Secrets)
}

// launcherSettings checks the LAUNCHER_ variables alone.
func (c checker) launcherSettings(problems []cause.Problem, detail string) preflight.Check {
	const name = "settings"
	if len(problems) > 0 {
		return preflight.Check{Name: name, Outcome: preflight.Failed, Cause: cause.Invalid(problems...)}
	}
	if warnings := config.Unknown(c.env); len(warnings) > 0 {
		return warn(name, strings.Join(warnings, "; "), "")
	}
	return preflight.Check{Name: name, Outcome: preflight.Passed, Detail: detail}
}

// agentState checks that this container sees the agent.
func (c checker) agentState(context.Context) preflight.Check {
	const name = "agent"
	status, connected := state.At(c.settings.StateDir).Status()
	if !connected {
		return warn(name, strings.ReplaceAll(status, "\n", "; "), "run this command in the agent's container to check its connection")
	}
	return preflight.Check{Name: name, Outcome: preflight.Passed, Detail: status}
}
