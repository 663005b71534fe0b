package loop

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/sidecar"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// sidecarState is what a sidecar waits for.
type sidecarState string

const (
	startingCommand sidecarState = "starting its command"
	waiting         sidecarState = "waiting for the pod's end"
	drainingToo     sidecarState = "draining with the agent"
	sidecarEnded    sidecarState = "ended"
)

// sidecarRole runs a container next to the agent's.
type sidecarRole struct {
	*Loop
	sidecarState sidecarState
	daemon       *sidecar.Daemon
	follower     *drain.Follower
	// viewAfterSignal is the reading that shows whether the agent drains.
	viewAfterSignal peers.Ticket
	loggedAlone     bool
}

func newSidecarRole(now time.Time, l *Loop) *sidecarRole {
	s := &sidecarRole{Loop: l, sidecarState: startingCommand}
	s.daemon = sidecar.NewDaemon(sidecar.DaemonConfig{Situation: l.situation, Out: l.out, Incidents: l.incidents})
	if invalid := l.config.Invalid; invalid.Failed() {
		// The variable may be meant for a program of the container's image. An exit would abort the build.
		l.out.Add(effect.Log{Level: effect.Warn, Message: invalid.Message + "; going on without", Hint: invalid.Hint})
	}
	if l.config.Sidecar.HasCommand && l.signal == 0 {
		l.out.Add(effect.StartCommand{})
	} else {
		s.beginWaiting(now)
	}
	return s
}

func (s *sidecarRole) beginWaiting(now time.Time) {
	s.sidecarState = waiting
	s.out.Log(effect.Info, "waiting for the pod's end")
	switch {
	case s.notEntrypoint:
	case !s.config.HasStateDir:
		s.logAlone("there is no state directory")
	default:
		s.watcher = sidecar.NewWatcher(now, sidecar.Config{
			DeleteDelay:  s.config.DeleteDelay,
			PodOwnsState: s.config.PodOwnsState,
			HasToken:     s.config.HasToken,
			Situation:    s.situation,
			Out:          s.out,
			Peers:        s.peers,
			Poster:       s.poster,
		})
	}
}

// logAlone says once that a sidecar cannot see the agent.
func (s *sidecarRole) logAlone(why string) {
	if s.loggedAlone {
		s.out.Log(effect.Debug, "still working alone")
		return
	}
	s.loggedAlone = true
	s.out.Add(effect.Log{
		Level:   effect.Info,
		Message: "this sidecar works alone: " + why,
		Hint:    "to follow the agent, it needs LAUNCHER_STATE_DIR on a volume that both mount",
	})
}

func (s *sidecarRole) handle(now time.Time, e event.Event) {
	if s.watcher != nil {
		s.watcher.Handle(now, e)
	}
	s.daemon.Handle(now, e)
	switch e := e.(type) {
	case event.Signalled:
		s.onSignal()
	case event.StateSynced:
		if e.NotShared != "" && s.sidecarState == waiting {
			s.logAlone(e.NotShared)
		}
	case event.CommandStartFailed:
		if s.sidecarState == startingCommand {
			s.end(e.Cause)
			s.ending.Misconfigured = true
		}
	case event.CommandStarted:
		if s.sidecarState == startingCommand {
			s.beginWaiting(now)
		}
	case event.CommandExited:
		s.onCommandExited(e.Status)
	}
}

func (s *sidecarRole) onCommandExited(status int) {
	message := fmt.Sprintf("%s exited with status %d", s.config.Sidecar.Command, status)
	switch {
	case s.sidecarState == waiting:
		s.end(cause.Cause{Reason: cause.Finished, Message: message})
		s.ending.CommandStatus = &status
	case s.sidecarState == drainingToo && s.drain.Active():
		c := cause.Signalled(s.signal)
		c.Message = message + " during the drain"
		s.end(c)
		s.ending.CommandStatus = &status
	}
}

// onSignal makes no difference between signals, because the runtime sends the one that the image names.
func (s *sidecarRole) onSignal() {
	if !s.config.Sidecar.HasCommand {
		s.signal = cause.SIGTERM
	}
	switch {
	case s.sidecarState == sidecarEnded:
	case s.watcher == nil:
		s.end(cause.Signalled(s.signal))
	case s.sidecarState == waiting:
		s.sidecarState = drainingToo
		s.follower = drain.NewFollower(s.drain, s.watcher.Tracker().Followed(), !s.config.Sidecar.HasCommand)
		s.viewAfterSignal = s.peers.Refresh()
	}
}

func (s *sidecarRole) step(now time.Time) {
	switch s.sidecarState {
	case waiting:
		s.stepWaiting(now)
	case drainingToo:
		s.stepDrain(now)
	}
}

func (s *sidecarRole) stepWaiting(now time.Time) {
	if s.config.Sidecar.WakeUp.Due(now) {
		s.end(cause.Cause{Reason: cause.Finished, Message: "the sidecar's time has passed"})
		return
	}
	s.daemon.Step(now)
	if s.watcher == nil {
		return
	}
	s.watcher.Step(now)
	if s.watcher.State() == sidecar.PodFailed {
		s.end(s.watcher.Failure())
		return
	}
	// This container's own signal may come much later than the agent's.
	agent := s.watcher.Tracker().Followed()
	if s.watcher.ActsForAgent() && agent.Draining && agent.Working() {
		s.pollPodStatus(now)
	} else {
		s.poller.Stop()
	}
}

// stepDrain keeps the sidecar and its command alive for as long as the agent drains.
func (s *sidecarRole) stepDrain(now time.Time) {
	if s.drain.State() == drain.Deciding && !s.peers.Settled(s.viewAfterSignal) {
		s.poller.Stop()
		return
	}
	// This sidecar may have had an answer for the agent, before its own signal.
	s.drain.Record(now, s.poller.Status())
	building := s.follower.Follow(now, s.peers.View())
	ends, _ := s.drain.Ends()
	switch {
	case s.follower.BuildFinished():
		s.end(cause.Cause{Reason: cause.Finished, Message: "the agent's build has finished"})
	case !building || ends.Due(now):
		s.end(cause.Signalled(s.signal))
	default:
		if s.follower.NeedsAnswer(now) {
			s.pollPodStatus(now)
		} else {
			s.poller.Stop()
		}
		if s.drain.Step(now) {
			s.out.Log(effect.Info, "draining: waiting for the agent's build")
		}
	}
}

func (s *sidecarRole) end(c cause.Cause) {
	s.sidecarState = sidecarEnded
	s.ending = &policy.Ending{Cause: c}
}

func (s *sidecarRole) deadline() timer.Timer {
	if s.sidecarState != waiting {
		return timer.Never()
	}
	if s.watcher == nil {
		return timer.Earliest(s.config.Sidecar.WakeUp, s.daemon.Deadline())
	}
	return timer.Earliest(s.config.Sidecar.WakeUp, s.watcher.Deadline(), s.daemon.Deadline())
}

func (s *sidecarRole) describe(r *record.Record) {
	r.SelfDelete = s.config.Explicit.SelfDelete
	r.KindCleanup = s.config.Explicit.KindCleanup
	r.DockerReady = s.daemon.Up()
}
