package check

import (
	"maps"
	"slices"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// inToolContainer reports whether this container is one of those next to the agent's.
func inToolContainer(env config.Env) bool {
	if proc.AgentEnviron() != nil {
		return false
	}
	if proc.SidecarRunsHere() {
		return true
	}
	// The container may have no launcher. Only the agent's container has the secret.
	settings, _ := config.Load(env)
	_, secret := env.First("JENKINS_SECRET", "JENKINS_SECRET_FILE")
	return secret == "" && slices.ContainsFunc(state.At(settings.StateDir).Peers(), record.Peer.LiveAgent)
}

// agentEnv returns the variables of the agent that runs in this pod, if one does.
// A build has others: Jenkins gives it the public JENKINS_URL, and its own JAVA_HOME.
func agentEnv(own config.Env) (env config.Env, besideAgent bool) {
	env = maps.Clone(own)
	if environ := proc.AgentEnviron(); environ != nil {
		env = config.ParseEnv(environ)
		besideAgent = true
		env["JENKINS_SECRET"] = own["JENKINS_SECRET"] // no check needs it
	}
	settings, _ := config.Load(env)
	for _, p := range state.At(settings.StateDir).Peers() {
		if !p.LiveAgent() {
			continue
		}
		besideAgent = true
		for name := range new(spec.Agent).Variables() { // and no others, since builds can write to that file
			if value, found := p.Variables[name]; found {
				env[name] = value
			}
		}
	}
	return env, besideAgent
}
