package launcher

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/verdict"
	"github.com/jnlp-launcher/jnlp-launcher/internal/warm"
	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

const (
	// catchUpLimit is how long a signal waits for lines that the JVM wrote before it.
	catchUpLimit = 250 * time.Millisecond
	// reportedLimit bounds the memory of a server that words each error anew.
	reportedLimit = 64
)

// supervisor carries out what the verdict machine decides, and tells it what happens.
type supervisor struct {
	*launcher
	agent   *remoting.Agent
	machine *verdict.Machine
	events  chan verdict.Event
	// watching ends with the verdict.
	watching    context.Context
	cancelCheck context.CancelFunc

	jvm     *jvm
	command *remoting.Command
	archive func() []string

	link     podstate.Link
	reported map[string]bool
	// latest is the last failure since the last connection.
	latest, verdict cause.Cause
}

func newSupervisor(l *launcher, agent *remoting.Agent) *supervisor {
	settings := &l.settings
	limits := verdict.Limits{
		Connect: time.Duration(settings.ConnectTimeout), Outage: time.Duration(settings.OutageTimeout),
		Reconnect: settings.Reconnect(agent.NoReconnectAfter), MaxRestarts: int(settings.MaxRestarts),
		NoReconnect: agent.NoReconnect, WebSocket: agent.Mode == remoting.WebSocket, OwnLogging: agent.OwnLogging,
	}
	limits.Refusal, limits.RefusalConnected = settings.Refusal()
	pauses := retry.Backoff(time.Duration(settings.BackoffInitial), time.Duration(settings.BackoffMax))
	return &supervisor{
		launcher: l, agent: agent, machine: verdict.New(time.Now(), limits, pauses),
		events: make(chan verdict.Event), cancelCheck: func() {}, link: podstate.Connecting, reported: map[string]bool{},
		archive: sync.OnceValue(func() []string {
			options, why := warm.Options(agent.Java)
			if why != "" {
				l.log.Info().Msg("not using the start-up archive: " + why)
			}
			return options
		}),
	}
}

// run follows the agent to its verdict. While the agent is connected, it has no timer.
func (s *supervisor) run() cause.Cause {
	var done context.CancelFunc
	s.watching, done = context.WithCancel(context.Background())
	defer done()
	go s.archive() // beside the first preflight
	for s.verdict.Reason == "" {
		var due <-chan time.Time
		if deadline, timed := s.machine.Deadline(); timed {
			due = time.After(time.Until(deadline))
		}
		event := verdict.Event{Kind: verdict.Tick}
		select {
		case <-due:
		case event = <-s.events:
		case <-s.init.Context().Done():
		}
		// A signal comes first: what it has done to the JVM or the network is no failure.
		if s.init.Signal() != 0 {
			return s.interrupted(event)
		}
		s.handle(event)
	}
	return s.verdict
}

func (s *supervisor) handle(event verdict.Event) {
	if event.Kind == verdict.Exited && s.jvm.blamesArchive(event.Cause) {
		s.log.Warn().Str("hint", "run jnlp-launcher warm again in the image's build").Msg("the JVM died at once with the start-up archive, so it starts without")
		s.archive = func() []string { return nil }
		s.verdict = s.start()
		return
	}
	for _, action := range s.machine.Handle(time.Now(), event) {
		s.do(action)
	}
	s.publishLink()
}

// interrupted tells a build's normal end, where the pod's deletion races the
// JVM's exit, from any other signal.
func (s *supervisor) interrupted(event verdict.Event) cause.Cause {
	for deadline := time.Now().Add(catchUpLimit); !s.machine.Finished() && event.News != remoting.Dismissed; {
		if s.jvm == nil || s.jvm.caughtUp() || time.Now().After(deadline) {
			c := s.signalled()
			if s.latest.Failed() { // Jenkins may have given up first, and then shows just these lines
				c.Message += fmt.Sprintf(" while not connected (%s: %s)", s.latest.Reason, s.latest.Message)
				c.Hint = s.latest.Hint
			}
			return c
		}
		select {
		case event = <-s.events:
		case <-time.After(time.Millisecond):
		}
	}
	return verdict.Dismissed()
}

// send passes an event to the loop, unless that has ended.
func (s *supervisor) send(event verdict.Event) {
	select {
	case s.events <- event:
	case <-s.watching.Done():
	}
}

func (s *supervisor) do(action verdict.Action) {
	switch c := action.Cause; action.Kind {
	case verdict.Probe:
		s.check(action.ID, s.probe)
	case verdict.Diagnose:
		secretWorked := s.machine.Reconnecting()
		s.check(action.ID, func(ctx context.Context) cause.Cause {
			return preflight.Diagnose(ctx, s.agent, c, bool(s.settings.Preflight), secretWorked)
		})
	case verdict.Trial:
		s.log.Info().Msg("preflight still fails, so Java gets a trial")
		s.verdict = s.start()
	case verdict.Start:
		s.verdict = s.start()
	case verdict.Stop:
		s.jvm.stop()
	case verdict.Report:
		s.report(c)
	case verdict.Up:
		s.connected(c)
	case verdict.End:
		s.verdict = c
	}
}

// check runs one check beside the loop, in place of any earlier one.
func (s *supervisor) check(id int, run func(context.Context) cause.Cause) {
	s.cancelCheck()
	ctx, cancel := context.WithCancel(s.watching)
	s.cancelCheck = cancel
	go func() {
		defer cancel()
		if c := run(ctx); ctx.Err() == nil {
			s.send(verdict.Event{Kind: verdict.Checked, ID: id, Cause: c})
		}
	}()
}

func (s *supervisor) probe(ctx context.Context) cause.Cause {
	report := preflight.Local(s.agent)
	if bool(s.settings.Preflight) && !report.Failure().Failed() {
		report = append(report, preflight.Network(ctx, s.agent)...)
	}
	for _, check := range report {
		if ctx.Err() == nil { // otherwise it was cut short, and found nothing
			s.log.Debug().Msgf("preflight: %s: %s: %s%s", check.Name, check.Outcome, check.Detail, check.Cause.Message)
		}
	}
	return report.Failure()
}

// report logs a cause when it is first seen.
func (s *supervisor) report(c cause.Cause) {
	s.latest = c
	level := zerolog.DebugLevel
	if !s.reported[c.Message] && len(s.reported) < reportedLimit {
		level, s.reported[c.Message] = zerolog.WarnLevel, true
	}
	s.log.Cause(level, c)
}

func (s *supervisor) connected(doubt cause.Cause) {
	s.cancelCheck()
	s.latest = cause.Cause{}
	clear(s.reported)
	if doubt.Failed() {
		s.log.Warn().Str("hint", "LAUNCHER_PREFLIGHT=false saves the wait").Msg("Java has connected, although preflight fails: " + doubt.Message)
	}
	s.log.Info().Msgf("agent %q is connected", s.agent.Name.Value)
	go debug.FreeOSMemory() // from here on it only waits
}

func (s *supervisor) publishLink() {
	link := podstate.Connecting
	if s.machine.Connected() {
		link = podstate.Connected
	} else if s.machine.Reconnecting() {
		link = podstate.Reconnecting
	}
	if link == s.link {
		return
	}
	if s.link == podstate.Connected && !s.machine.Finished() && s.verdict.Reason == "" {
		s.log.Warn().Msg("the connection is lost")
	}
	s.link = link
	s.member.Update(func(r *podstate.Record) { r.Link = link })
}
