package launcher

import (
	"context"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// ending is why a launcher ends, and what it leaves running.
type ending struct {
	cause cause.Cause
	// standing is why an agent is not connected, if it knows.
	standing cause.Cause
	// drain is what is known of the pod's deletion. drained is set for an agent that has gone on after its signal.
	drain   policy.Drain
	drained bool

	// jvm is an agent's last one. publish writes its record, and reports whether the peers can read it.
	jvm     *jvm.Process
	publish func() bool

	// command is a sidecar's, child its process, and status its exit status if that is what ends the sidecar.
	command       []string
	child         *signals.Child
	status        *int
	misconfigured bool
}

// shutdown is the one way out. It does what the policy's plan allows, within the
// budget. Its cause never changes, since deleting the pod brings a SIGTERM of its own.
type shutdown struct {
	*launcher
	ending
	budget policy.Budget
	// announced is closed once any Event is on its way.
	announced chan struct{}
}

func (l *launcher) newShutdown(end ending) *shutdown {
	end.cause = l.log.Redact(end.cause)
	return &shutdown{launcher: l, ending: end, announced: make(chan struct{}), budget: policy.NewBudget(time.Now(), time.Duration(l.settings.ShutdownTimeout), end.drain.PodDeadline)}
}

// shutDown ends the launcher, and returns its exit code.
func (l *launcher) shutDown(end ending) int {
	s := l.newShutdown(end)
	s.announce()
	if s.jvm != nil {
		s.jvm.Terminate()
	}
	s.hold()
	s.cleanUp(context.Background())
	s.stopCommand()
	s.stopProcesses()
	s.endPod()
	s.finish()
	withTimeout(policy.StateIO, s.member.Leave)
	if s.status != nil && s.cause.Reason == cause.Finished {
		return *s.status
	}
	return s.cause.ExitCode()
}

// ownPlan is the plan as far as it needs no look at the pod, whose volume may hang.
func (s *shutdown) ownPlan() policy.Plan {
	return policy.Decide(s.ownSituation())
}

func (s *shutdown) ownSituation() policy.Situation {
	situation := s.situation(s.cause)
	situation.Misconfigured, situation.Standing = s.misconfigured, s.standing
	return situation
}

// plan looks at the pod's launchers as they are now. pod is nil unless the API server has been asked.
func (s *shutdown) plan(pod *policy.Pod) policy.Plan {
	published := (s.cause.Failed() || s.drained) && s.publish != nil && withTimeout(policy.StateIO, s.publish)
	peers := s.peers()
	situation := s.ownSituation()
	situation.Peers, situation.Published, situation.Container, situation.Pod = peers, published, s.container(), pod
	return policy.Decide(situation)
}

// announce tells of the cause before anything that may take long.
func (s *shutdown) announce() {
	plan := s.ownPlan()
	s.member.Update(func(r *record.Record) {
		r.Phase, r.Verdict, r.LastFailure, r.Holding = record.Cleaning, s.cause, s.log.Redact(s.standing), plan.Hold > 0
	})
	switch {
	case s.cause.Failed():
		s.log.Pin(cause.Cause{})
		s.log.Error().Cause(s.cause)
	case s.commandFailed():
		s.log.Error().Hint("its last lines are above").Int("exitCode", *s.status).Msg("the sidecar's command has failed: " + s.cause.Message)
	default:
		s.log.Info().Msg("shutting down: " + s.cause.Message)
	}
	go func() {
		if failure := s.plan(nil).Event; failure.Cause.Failed() {
			s.postEvent(failure, true)
		}
		close(s.announced)
	}()
	if plan.TerminationMessage {
		s.writeTerminationMessage()
	}
}

func (s *shutdown) commandFailed() bool {
	return s.status != nil && *s.status != 0
}

func (s *shutdown) writeTerminationMessage() {
	path, level := s.settings.TerminationLog, zerolog.WarnLevel
	if path == config.DefaultTerminationLog {
		level = zerolog.DebugLevel // this may be no pod
	}
	if err := withTimeout(policy.StateIO, func() error { return kube.WriteTerminationMessage(path, s.cause) }); err != nil {
		s.log.At(level).Msgf("cannot write the termination message to %s (LAUNCHER_TERMINATION_LOG): %v", path, err)
	}
}

// hold waits after a failure, so that someone can look inside. The budget starts after it.
func (s *shutdown) hold() {
	hold := s.ownPlan().Hold
	if hold == 0 {
		return
	}
	s.log.Info().Msgf("holding the pod for %s (LAUNCHER_HOLD_ON_FAILURE), or until it is deleted", hold)
	s.log.Pin(s.cause)
	retry.Sleep(s.init.Context(), hold)
	s.log.Pin(cause.Cause{})
	s.member.Update(func(r *record.Record) { r.Holding = false })
	s.budget.Start = time.Now()
}

// finish ends the log with the summary and the cause.
func (s *shutdown) finish() {
	s.log.Pin(cause.Cause{})
	s.log.Stdout.Flush(logging.FlushLimit)
	if s.role == policy.Agent && !s.visitor {
		s.logSummary()
	} else if !s.visitor {
		s.checkMemory()
	}
	s.log.Last(s.cause)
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
	s.awaitPeers(alive, record.Cleaned)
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
