package launcher

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/shell"
)

// Agent runs and supervises a Jenkins agent, cleans up, and returns the exit
// code. args are the agent's options, and environ is as os.Environ returns it.
func Agent(args, environ []string) int {
	l := newLauncher(environ)
	l.enter(podstate.Agent, podstate.Record{Link: podstate.Connecting, SelfDelete: l.settings.SelfDelete, KindCleanup: l.settings.KindCleanup})
	agent, configured := within(l.init.Context(), func() *remoting.Agent {
		return remoting.Configure(args, l.env, l.settings.CAFile, shell.Evaluator(l.init, l.env))
	})
	joined := make(chan struct{})
	go func() {
		defer close(joined)
		l.joinAsAgent(configured && !agent.NeedWorkDir)
	}()

	c, jvm := l.run(agent)
	s := l.beginShutdown(c)
	if jvm != nil {
		jvm.child.Signal(syscall.SIGTERM)
	}
	l.clean(s.cleaning, c.Reason, l.agentsKindCleanup, nil)
	s.stopAll()
	if jvm != nil {
		jvm.awaitOutput()
	}
	if c.Failed() && !l.visitor {
		patiently(func() bool { <-joined; return true })
		l.endPodAsAgent(s.cause)
	}
	return s.finish()
}

// run returns the agent's verdict, and its last JVM if there was one.
func (l *launcher) run(agent *remoting.Agent) (cause.Cause, *jvm) {
	if agent == nil || l.init.Signal() != 0 {
		return l.signalled(), nil
	}
	l.conceal(agent)
	for _, warning := range agent.Warnings {
		l.log.Warn().Msg(warning)
	}
	if c := cause.Invalid(slices.Concat(l.problems, agent.Problems)...); c.Failed() {
		return c, nil
	}
	s := newSupervisor(l, agent)
	return s.run(), s.jvm
}

func (l *launcher) joinAsAgent(makeWorkDir bool) {
	if l.settings.StateDir == "" || l.visitor {
		return
	}
	if makeWorkDir {
		_ = os.MkdirAll(filepath.Dir(filepath.Clean(l.settings.StateDir)), 0o777) // as the JVM would; Join tells of a failure
	}
	if err := l.member.Join(); err != nil {
		l.log.Info().Str("hint", "set LAUNCHER_STATE_DIR to a writable volume").Msgf("sidecars and the status command will not see this agent: %v", err)
	}
}

// sharesPod reports whether a second agent still needs the pod.
func sharesPod(peers []podstate.Peer) bool {
	return slices.ContainsFunc(peers, func(p podstate.Peer) bool { return p.LiveAgent() && p.Phase == podstate.Running })
}

func (l *launcher) agentsKindCleanup() config.KindCleanup {
	if l.init.Signal() == 0 && sharesPod(l.others()) { // under a signal, the other is about to get its own
		return config.KindOff
	}
	return l.settings.KindCleanup
}

// endPodAsAgent is step 4. A sidecar can do it later, which leaves Jenkins time to read the logs.
func (l *launcher) endPodAsAgent(failure cause.Cause) {
	peers, policy := l.others(), l.settings.SelfDelete
	willDelete := func(p podstate.Peer) bool {
		return p.Role == podstate.Sidecar && p.Alive && p.Phase == podstate.Running && p.HasToken && cmp.Or(p.SelfDelete, policy) != config.DeleteNever
	}
	switch {
	case sharesPod(peers):
		l.log.Warn().Msg("keeping the pod: another agent runs in it")
		policy = config.DeleteNever
	case l.init.Signal() == 0 && slices.ContainsFunc(peers, willDelete):
		if saved, _ := patiently(l.member.Save); saved {
			l.log.Info().Msg("leaving the pod's deletion to its sidecar")
			return
		}
	}
	l.endPod(l.member.ID, failure, policy)
}
