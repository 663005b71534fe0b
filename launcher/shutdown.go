package launcher

import (
	"context"
	"os"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// shutdown is the one way out. Its cause never changes, since deleting the pod
// brings a SIGTERM of its own.
type shutdown struct {
	*launcher
	cause cause.Cause
	began time.Time
	// cleaning is the time for step 2. stopping lasts a fifth longer, for step 3.
	cleaning, stopping context.Context
	cancel             func()
}

// beginShutdown tells of the cause before anything that may take long.
func (l *launcher) beginShutdown(c cause.Cause) *shutdown {
	stopping, cancelStopping := context.WithTimeout(context.Background(), time.Duration(l.settings.ShutdownTimeout))
	cleaning, cancelCleaning := context.WithTimeout(stopping, l.cleaningTime())
	s := &shutdown{launcher: l, cause: l.log.Redact(c), cleaning: cleaning, stopping: stopping, began: time.Now(), cancel: func() {
		cancelCleaning()
		cancelStopping()
	}}
	l.member.Update(func(r *podstate.Record) { r.Phase, r.Verdict = podstate.Cleaning, s.cause })
	if !c.Failed() {
		l.log.Info().Msg("shutting down: " + c.Message)
		return s
	}
	l.log.Cause(zerolog.ErrorLevel, c)
	if !l.visitor {
		patiently(s.writeTerminationMessage)
	}
	return s
}

func (s *shutdown) writeTerminationMessage() bool {
	path, flags := s.settings.TerminationLog, os.O_WRONLY|os.O_TRUNC|unix.O_NONBLOCK
	level := zerolog.DebugLevel // outside Kubernetes the default does not exist
	if path != config.DefaultTerminationLog {
		flags, level = flags|os.O_CREATE, zerolog.WarnLevel
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err == nil {
		_, err = file.WriteString(s.cause.String() + "\n")
		_ = file.Close()
	}
	if err != nil {
		s.log.WithLevel(level).Msgf("cannot write the termination message to %s (LAUNCHER_TERMINATION_LOG): %v", path, text.Bare(err))
	}
	return err == nil
}

// stopAll is step 3.
func (s *shutdown) stopAll() {
	if killed := s.init.StopAll(s.stopping); killed > 0 {
		s.log.Warn().Str("hint", "LAUNCHER_SHUTDOWN_TIMEOUT sets the time that they get").Msgf("processes that outlived SIGTERM were killed: %d", killed)
	}
}

// finish is step 5.
func (s *shutdown) finish() int {
	s.cancel()
	s.log.Last(s.cause)
	patiently(func() bool { s.member.Leave(); return true })
	return s.cause.ExitCode()
}
