package launcher

import (
	"context"
	"math/rand/v2"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/archive"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

const (
	// A cause gets an Event after eventAfter and up to eventJitter more, so that a fleet in an outage does not post at once.
	eventAfter, eventJitter = 20 * time.Second, 10 * time.Second
	// killRestarts is how often a JVM that a build has killed is started again by default.
	killRestarts = 3
)

// event is one for the machine. With Connected, it has the agent port that the agent has named.
type event struct {
	supervise.Event
	host, port string
}

// progress is the part of the machine's state that the other launchers see.
type progress struct {
	link                record.Link
	draining, dismissed bool
}

// supervisor carries out what the machine decides, and tells it what happens.
type supervisor struct {
	*launcher
	// agent changes if the controller's jar is fetched. needsJar is set until then.
	agent    atomic.Pointer[spec.Agent]
	needsJar atomic.Bool
	machine  *supervise.Machine
	events   chan event
	// watching ends with the verdict.
	watching    context.Context
	cancelCheck context.CancelFunc

	jvm        *jvm.Process
	connection *jvm.Connection
	command    *spec.Command
	commandFor *spec.Agent
	archive    func() []string

	shown             progress
	reported, verdict cause.Cause
}

func newSupervisor(l *launcher, agent *spec.Agent) *supervisor {
	settings := &l.settings
	limits := supervise.Limits{
		Connect: time.Duration(settings.ConnectTimeout), Outage: time.Duration(settings.OutageTimeout),
		Reconnect: settings.Reconnect(agent.NoReconnectAfter), MaxRestarts: int(settings.MaxRestarts),
		Prepare: true, Start: time.Duration(settings.StartTimeout), Shutdown: time.Duration(settings.ShutdownTimeout),
		EventAfter:  eventAfter + rand.N(eventJitter),
		NoReconnect: agent.NoReconnect, WebSocket: agent.Mode == spec.WebSocket, OwnLogging: agent.OwnLogging,
	}
	if !settings.Given("LAUNCHER_MAX_RESTARTS") {
		limits.KillRestarts = killRestarts
	}
	if !l.visitor {
		limits.Drain = time.Duration(settings.DrainTimeout)
	}
	limits.Refusal, limits.RefusalConnected = settings.Refusal()
	pauses := retry.Backoff(time.Duration(settings.BackoffInitial), time.Duration(settings.BackoffMax))
	s := &supervisor{
		launcher: l, machine: supervise.New(time.Now(), limits, pauses),
		events: make(chan event), cancelCheck: func() {}, connection: &jvm.Connection{}, shown: progress{link: record.Connecting},
		archive: sync.OnceValue(func() []string {
			options, why := archive.Options(agent.Java)
			if why != "" {
				l.log.Info().Msg("not using the start-up archive: " + why)
			}
			return options
		}),
	}
	s.agent.Store(agent)
	s.commandFor = agent
	return s
}

// run follows the agent to its verdict.
func (s *supervisor) run() ending {
	var done context.CancelFunc
	s.watching, done = context.WithCancel(context.Background())
	defer done()
	go s.archive() // beside the first preflight
	signalled, interrupted := s.init.Context().Done(), (<-chan struct{})(nil)
	for s.verdict.Reason == "" {
		var due <-chan time.Time
		if deadline, timed := s.machine.Deadline(); timed {
			due = time.After(time.Until(deadline))
		}
		next := event{Event: supervise.Event{Kind: supervise.Tick}}
		select {
		case <-due:
		case next = <-s.events:
		case <-signalled:
		case <-interrupted:
			interrupted, next.Event = nil, supervise.Event{Kind: supervise.Signalled, Signal: syscall.SIGINT}
		}
		// A signal comes before any event that it may have caused.
		if signalled != nil && s.init.Signal() != 0 {
			if signalled = nil; s.init.Signal() == syscall.SIGTERM {
				interrupted = s.init.Interrupted()
			}
			s.handle(supervise.Event{Kind: supervise.Signalled, Signal: s.init.Signal()})
		}
		if next.NewJar && s.machine.Link() != record.Connected {
			s.needsJar.Store(true)
		}
		// A look at the kernel's table takes milliseconds, which a shutdown should not wait for.
		if signalled == nil && !s.machine.Draining() && next.Kind != supervise.Logged {
			s.handle(next.Event)
		} else {
			s.handle(s.withSocket(next))
		}
	}
	s.summary.down()
	s.summary.stats = s.machine.Stats()
	end := ending{cause: s.verdict, jvm: s.jvm, drained: s.machine.Draining(), drain: s.machine.Drain()}
	if s.verdict.Reason == cause.Terminated {
		end.standing = s.machine.Standing()
	}
	return end
}

func (s *supervisor) handle(e supervise.Event) {
	for _, action := range s.machine.Handle(time.Now(), e) {
		s.do(action)
	}
	if p := (progress{s.machine.Link(), s.machine.Draining(), s.machine.Dismissed()}); p != s.shown {
		s.shown = p
		s.member.Update(func(r *record.Record) { r.Link, r.Draining, r.Dismissed = p.link, p.draining, p.dismissed })
	}
}

// send passes an event to the loop, unless that has ended.
func (s *supervisor) send(e supervise.Event) {
	s.deliver(event{Event: e})
}

func (s *supervisor) deliver(e event) {
	select {
	case s.events <- e:
	case <-s.watching.Done():
	}
}

func (s *supervisor) do(action supervise.Action) {
	switch c := action.Cause; action.Kind {
	case supervise.Probe:
		s.check(action.ID, s.probe)
	case supervise.Diagnose:
		secretWorked := s.machine.Link() == record.Reconnecting
		s.check(action.ID, func(ctx context.Context) cause.Cause {
			return preflight.Diagnose(ctx, s.agent.Load(), c, bool(s.settings.Preflight), secretWorked)
		})
	case supervise.Trial:
		if s.needsJar.Load() { // Java could not do better
			s.handle(supervise.Event{Kind: supervise.StartFailed, Cause: c})
			return
		}
		s.log.Info().Msg("preflight still fails, so Java gets a trial")
		s.startJVM()
	case supervise.Start:
		s.startJVM()
	case supervise.StartWithoutArchive:
		s.log.Warn().Hint("run jnlp-launcher warm again in the image's build").Msg("the JVM died at once with the start-up archive, so it starts without")
		s.archive = func() []string { return nil }
		s.startJVM()
	case supervise.Stop:
		s.jvm.Stop()
	case supervise.CatchUp:
		go s.catchUp(s.jvm)
	case supervise.Down:
		s.summary.down()
		s.log.Warn().Msg("the connection is lost")
	case supervise.Report:
		s.report(c)
	case supervise.Post:
		s.post(c)
	case supervise.Up:
		s.connected(c)
	case supervise.Wait:
		go s.waitForDependencies()
	case supervise.RunStartHooks:
		s.report(cause.Cause{})
		go s.runStartHooks()
	case supervise.Ask:
		go s.keepAsking(s.watching, func(answer record.DeletionStatus) { s.send(supervise.Event{Kind: supervise.Answered, Answer: answer}) })
	case supervise.Drain:
		ends, _ := s.machine.Drain().Ends()
		s.summary.drainedFrom = s.machine.Drain().Signalled
		s.log.Info().Msgf("draining: received SIGTERM, and the build may go on for %s", time.Until(ends).Round(time.Second))
	case supervise.End:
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
			s.send(supervise.Event{Kind: supervise.Checked, ID: id, Cause: c})
		}
	}()
}

// probe runs preflight, and fetches the controller's jar if that is needed and allowed.
func (s *supervisor) probe(ctx context.Context) cause.Cause {
	if !s.needsJar.Load() {
		report := s.preflight(ctx)
		if !bool(s.settings.FetchJar) || !report.NeedsJar() {
			return report.Failure()
		}
		s.needsJar.Store(true)
	}
	if failure := s.fetchJar(ctx); failure.Failed() {
		return failure
	}
	return s.preflight(ctx).Failure()
}

func (s *supervisor) preflight(ctx context.Context) preflight.Report {
	report := preflight.Local(s.agent.Load())
	if bool(s.settings.Preflight) && !report.Failure().Failed() {
		report = append(report, preflight.Network(ctx, s.agent.Load())...)
	}
	for _, check := range report {
		if ctx.Err() == nil { // otherwise it was cut short, and found nothing
			s.log.Debug().Msgf("preflight: %s: %s: %s%s", check.Name, check.Outcome, check.Detail, check.Cause.Message)
		}
	}
	return report
}

// report shows why the agent is not connected, in the log and to the status command.
func (s *supervisor) report(c cause.Cause) {
	if c.Reason == cause.DependencyNotReady { // most pods wait a little, and no output of Java's can push this line away
		s.log.Info().Hint(c.Hint).Msg("waiting: " + c.Message)
	} else {
		s.log.Pin(c)
	}
	if c = s.log.Redact(c); c != s.reported {
		sameReason := c.Reason == s.reported.Reason
		s.reported = c
		s.member.Update(func(r *record.Record) { r.LastFailure, r.EventDue = c, r.EventDue && sameReason })
	}
}

// post leaves an Event, so that the cause outlives a pod that Jenkins deletes.
func (s *supervisor) post(c cause.Cause) {
	if !s.visitor {
		s.member.Update(func(r *record.Record) { r.EventDue = true })
		s.postEvent(policy.StandingFailure(s.member.ID(), c), false)
	}
}

func (s *supervisor) connected(preflight cause.Cause) {
	s.cancelCheck()
	s.summary.up()
	s.report(cause.Cause{})
	if preflight.Failed() {
		s.log.Warn().Hint("LAUNCHER_PREFLIGHT=false saves the wait").Msg("Java has connected, although preflight fails: " + preflight.Message)
	}
	s.log.Info().Str("agent", s.summary.agent).Msgf("agent %q is connected", s.summary.agent)
	go debug.FreeOSMemory() // from here on it only waits
}
