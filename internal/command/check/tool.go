package check

import (
	"cmp"
	"context"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
)

// toolContainer checks what a container next to the agent's needs. That is neither Java nor the controller.
func toolContainer(ctx context.Context, env config.Env) Result {
	c, problems := newChecker(env)
	report := preflight.Report{settingsCheck(problems, config.Unknown(env), "this is a container next to the agent's")}
	report = append(report, fullVolume(cmp.Or(env.Get("WORKSPACE"), "."))...)
	report = append(report, runAll(ctx, c.agentState, c.hooks, c.docker, c.mtu, c.deletion)...)
	return newResult(report, spec.Preview(nil, env, "").Secrets)
}

// Settings only validates the launcher's own variables. It opens no file that they name, and no connection.
func Settings(env config.Env) Result {
	_, problems := config.Load(env)
	report := preflight.Report{settingsCheck(problems, config.Unknown(env), "the LAUNCHER_ variables are valid")}
	return newResult(report, spec.Preview(nil, env, "").Secrets)
}

// agentState checks that this container sees the agent.
func (c checker) agentState(context.Context) preflight.Check {
	const name = "agent"
	status, connected := state.At(c.settings.StateDir).Status()
	if !connected {
		const hint = "run this command in the agent's container to check its connection"
		return warn(name, strings.ReplaceAll(status, "\n", "; "), hint)
	}
	return pass(name, status)
}
