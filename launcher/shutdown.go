package launcher

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// ending is why a launcher ends, and what it leaves running.
type ending struct {
	cause cause.Cause

	// jvm is an agent's last one. publish writes its record, and reports whether the peers can read it.
	jvm     *jvm.Process
	publish func() bool

	// command is a sidecar's, child its process, and status its exit status if that is what ends the sidecar.
	command       []string
	child         *signals.Child
	status        int
	misconfigured bool
}

// shutdown is the one way out. It does what the policy's plan allows, within the
// budget. Its cause never changes, since deleting the pod brings a SIGTERM of its own.
type shutdown struct {
	*launcher
	ending
	budget policy.Budget
}

func (l *launcher) newShutdown(end ending) *shutdown {
	end.cause = l.log.Redact(end.cause)
	return &shutdown{launcher: l, ending: end, budget: policy.Budget{Start: time.Now(), Total: time.Duration(l.settings.ShutdownTimeout)}}
}

// shutDown ends the launcher, and returns its exit code.
func (l *launcher) shutDown(end ending) int {
	s := l.newShutdown(end)
	s.announce()
	if s.jvm != nil {
		s.jvm.Terminate()
	}
	s.cleanUp(context.Background())
	s.stopCommand()
	s.stopProcesses()
	s.endPod()
	s.log.Last(s.cause)
	withTimeout(policy.StateIO, s.member.Leave)
	return max(s.cause.ExitCode(), s.status)
}

// ownPlan is the plan as far as it needs no look at the pod, whose volume may hang.
func (s *shutdown) ownPlan() policy.Plan {
	return policy.Decide(s.ownSituation())
}

func (s *shutdown) ownSituation() policy.Situation {
	situation := s.situation(s.cause)
	situation.Misconfigured = s.misconfigured
	return situation
}

// plan looks at the pod's launchers as they are now. pod is nil unless the API server has been asked.
func (s *shutdown) plan(pod *kube.PodObject) policy.Plan {
	published := s.cause.Failed() && s.publish != nil && withTimeout(policy.StateIO, s.publish)
	peers := s.peers()
	situation := s.ownSituation()
	situation.Peers, situation.Published, situation.Container, situation.Pod = peers, published, s.container(), pod
	return policy.Decide(situation)
}

// announce tells of the cause before anything that may take long.
func (s *shutdown) announce() {
	s.member.Update(func(r *state.Record) { r.Phase, r.Verdict = state.Cleaning, s.cause })
	if s.cause.Failed() {
		s.log.Error().Cause(s.cause)
	} else {
		s.log.Info().Msg("shutting down: " + s.cause.Message)
	}
	if s.ownPlan().TerminationMessage {
		s.writeTerminationMessage(s.cause)
	}
}

func (l *launcher) writeTerminationMessage(c cause.Cause) {
	path, flags := l.settings.TerminationLog, os.O_WRONLY|os.O_TRUNC|unix.O_NONBLOCK
	level := zerolog.DebugLevel // outside Kubernetes the default does not exist
	if path != config.DefaultTerminationLog {
		flags, level = flags|os.O_CREATE, zerolog.WarnLevel
	}
	err := withTimeout(policy.StateIO, func() error {
		file, err := os.OpenFile(path, flags, 0o644)
		if err == nil {
			defer file.Close()
			_, err = file.WriteString(c.String() + "\n")
		}
		return err
	})
	if err != nil {
		l.log.At(level).Msgf("cannot write the termination message to %s (LAUNCHER_TERMINATION_LOG): %v", path, files.WithoutPath(err))
	}
}

// stopCommand stops a sidecar's command. It outlasts the other launchers' hooks,
// which may need its daemon, and then gets time to stop its own children in order.
func (s *shutdown) stopCommand() {
	if s.child == nil {
		return
	}
	alive, exited := context.WithDeadline(context.Background(), s.budget.Cleanup())
	defer exited()
	go func() {
		<-s.child.Done()
		exited()
	}()
	s.awaitPeers(alive, state.Cleaned)
	s.child.Signal(syscall.SIGTERM)
	select {
	case <-s.child.Done():
	case <-time.After(time.Until(s.budget.Command(time.Now()))):
	}
}

// stopProcesses terminates the container's remaining processes.
func (s *shutdown) stopProcesses() {
	ctx, cancel := context.WithDeadline(context.Background(), s.budget.Kill())
	defer cancel()
	if killed := s.init.StopAll(ctx); killed > 0 {
		s.log.Warn().Hint("LAUNCHER_SHUTDOWN_TIMEOUT sets the time that they get").Int("killed", killed).Msgf("processes that outlived SIGTERM were killed: %d", killed)
	}
	if s.jvm != nil {
		s.jvm.AwaitOutput()
	}
}
