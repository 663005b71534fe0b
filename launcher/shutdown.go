package launcher

import (
	"context"
	"strconv"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
)

// runHooks runs the cleanup hooks. configured says whether the agent's files have been read.
func (s *services) runHooks(ctx context.Context, e effect.RunHooks, agent *spec.Agent, configured bool) {
	ctx, cancel := context.WithDeadline(ctx, e.Deadline)
	defer cancel()
	if !configured {
		agent = s.peek()
	}
	runner := s.hookRunner(agent)
	if e.CommandStatus != nil {
		runner.Env["CLEANUP_COMMAND_STATUS"] = strconv.Itoa(*e.CommandStatus)
	}
	s.send(event.HooksFinished{Failures: runner.Run(ctx, string(e.Reason))})
}

// stopProcesses terminates the container's remaining processes. process is nil if there has been no JVM.
func (s *services) stopProcesses(e effect.StopProcesses, process *jvm.Process) {
	ctx, cancel := context.WithDeadline(context.Background(), e.Deadline)
	defer cancel()
	if killed := s.init.StopAll(ctx); killed > 0 {
		s.log.Warn().Hint("LAUNCHER_SHUTDOWN_TIMEOUT sets the time that they get").Int("killed", killed).
			Msgf("processes that did not exit on SIGTERM were killed: %d", killed)
	}
	if process != nil {
		process.AwaitOutput()
	}
	s.send(event.ProcessesStopped{})
}

// exit ends the log with the summary and the cause, and releases the state file.
func (s *services) exit(e effect.Exit) {
	if s.role == record.Cleanup {
		s.log.Flush()
		return
	}
	s.log.Pin(cause.Cause{})
	s.log.Stdout.Flush(logging.FlushLimit)
	if e.Summary != nil {
		s.logSummary(e.Record.Verdict, e.Summary)
	}
	s.log.Last(e.Record.Verdict)

	left := make(chan struct{})
	go func() {
		s.member.Leave(s.redactRecord(e.Record))
		close(left)
	}()
	select {
	case <-left:
	case <-time.After(policy.StateIO):
	}
}
