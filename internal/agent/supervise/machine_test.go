package supervise_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

var (
	epoch = time.Unix(1e9, 0)

	down     = cause.Cause{Reason: cause.Unreachable, Message: "down", Outage: true}
	notFound = cause.Cause{Reason: cause.HostNotFound, Message: "no such host"}
	unknown  = cause.Cause{Reason: cause.UnknownAgent, Message: "no such agent"}
	busy     = cause.Cause{Reason: cause.AlreadyConnected, Message: "busy"}
	tooOld   = cause.Cause{Reason: cause.IncompatibleAgent, Message: "Java is too old"}
)

func defaults() supervise.Limits {
	return supervise.Limits{Connect: time.Minute, Outage: 15 * time.Minute, Refusal: 30 * time.Second, RefusalConnected: 5 * time.Minute}
}

// driver runs a machine on a clock of its own. Each check at once finds what is in finds.
type driver struct {
	machine *supervise.Machine
	now     time.Time
	finds   cause.Cause
	// socket is what the kernel shows. A connection opens it, if the driver is watched.
	socket  supervise.Socket
	watched bool

	starts, stops int
	posted        []cause.Reason
	reported, end cause.Cause
}

func newDriver(limits supervise.Limits) *driver {
	return &driver{machine: supervise.New(epoch, limits, backoff.NewConstantBackOff(time.Second)), now: epoch}
}

func (d *driver) elapsed() time.Duration {
	return d.now.Sub(epoch)
}

func (d *driver) send(event supervise.Event) {
	if event.Socket = d.socket; event.Log == agentlog.Connected && d.watched {
		event.Watched, d.socket = true, supervise.SocketOpen
	}
	for _, action := range d.machine.Handle(d.now, event) {
		switch action.Kind {
		case supervise.Probe, supervise.Diagnose:
			d.send(supervise.Event{Kind: supervise.Checked, ID: action.ID, Cause: d.finds})
		case supervise.Start, supervise.Trial, supervise.StartWithoutArchive:
			d.starts, d.socket = d.starts+1, supervise.SocketUnseen
		case supervise.Stop:
			d.stops++
			d.exit(143)
		case supervise.Report:
			d.reported = action.Cause
		case supervise.Post:
			d.posted = append(d.posted, action.Cause.Reason)
		case supervise.End:
			d.end = action.Cause
		case supervise.CatchUp:
			d.send(supervise.Event{Kind: supervise.CaughtUp})
		}
	}
}

func (d *driver) advance(by time.Duration) {
	until := d.now.Add(by)
	for deadline, timed := d.machine.Deadline(); timed && !deadline.After(until); deadline, timed = d.machine.Deadline() {
		if deadline.After(d.now) {
			d.now = deadline
		}
		d.send(supervise.Event{Kind: supervise.Tick})
	}
	d.now = until
}

func (d *driver) log(kinds ...agentlog.EventKind) {
	for _, kind := range kinds {
		d.send(supervise.Event{Kind: supervise.Logged, Log: kind})
	}
}

func (d *driver) fail(c cause.Cause) {
	d.send(supervise.Event{Kind: supervise.Logged, Log: agentlog.AttemptFailed, Cause: c})
}

// failFor has Java fail now, and every 10 s for a time.
func (d *driver) failFor(c cause.Cause, span time.Duration) {
	for d.fail(c); span > 0 && d.end.Reason == ""; span -= 10 * time.Second {
		d.advance(10 * time.Second)
		d.fail(c)
	}
}

func (d *driver) exit(code int) {
	d.send(supervise.Event{Kind: supervise.Exited, Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}})
}

func (d *driver) expect(t *testing.T, reason cause.Reason, starts, stops int) {
	t.Helper()
	if d.end.Reason != reason || d.starts != starts || d.stops != stops {
		t.Fatalf("after %s: verdict %q, %d starts and %d stops; want %q, %d and %d", d.elapsed(), d.end.Reason, d.starts, d.stops, reason, starts, stops)
	}
}

func started(limits supervise.Limits) *driver {
	d := newDriver(limits)
	d.advance(0)
	d.log(agentlog.Readable)
	return d
}

func TestOnlyAFreshFailureEndsAnAgent(t *testing.T) {
	t.Parallel()
	d := started(defaults())
	d.failFor(busy, 50*time.Second)
	d.advance(15 * time.Second)
	d.expect(t, "", 1, 0)
	d.fail(busy)
	d.expect(t, cause.AlreadyConnected, 1, 0)
	if want := "busy; gave up after 65s and 7 attempts"; d.end.Message != want {
		t.Errorf("message %q, want %q", d.end.Message, want)
	}
}

func TestPreflightAloneEndsNothing(t *testing.T) {
	t.Parallel()
	d := newDriver(defaults())
	d.finds = notFound
	d.advance(9 * time.Second)
	d.expect(t, "", 0, 0)
	d.advance(time.Second)
	d.log(agentlog.Readable)
	d.fail(down)
	// Java finds an outage where preflight finds none, so Java is the better witness.
	d.expect(t, "", 1, 0)

	d = newDriver(defaults())
	d.finds = notFound
	d.advance(10 * time.Second)
	d.log(agentlog.Readable)
	d.fail(cause.Cause{Reason: cause.HostNotFound, Message: "in Java's words"})
	d.expect(t, "", 1, 1)
	d.advance(55 * time.Second)
	d.expect(t, "", 2, 1)
	d.log(agentlog.Readable)
	d.fail(cause.Cause{Reason: cause.HostNotFound, Message: "in Java's words"})
	d.expect(t, cause.HostNotFound, 2, 1)
	if !strings.HasPrefix(d.end.Message, notFound.Message) {
		t.Errorf("preflight's wording lost to %q", d.end.Message)
	}
}

func TestAnOutageStopsTheConnectClock(t *testing.T) {
	t.Parallel()
	d := started(defaults())
	d.failFor(down, 14*time.Minute)
	d.failFor(busy, 50*time.Second)
	d.expect(t, "", 1, 0)
	d.failFor(down, time.Minute)
	d.expect(t, cause.Unreachable, 1, 0)
}

func TestRefusalsMustBeUnbroken(t *testing.T) {
	t.Parallel()
	limits := defaults()
	limits.Connect = 0
	d := started(limits)
	for range 10 {
		d.failFor(unknown, 20*time.Second)
		d.failFor(down, 10*time.Second)
	}
	d.log(agentlog.Connected, agentlog.Disconnected)
	d.failFor(unknown, 290*time.Second)
	d.expect(t, "", 1, 0)
	d.failFor(unknown, 10*time.Second)
	d.expect(t, cause.UnknownAgent, 1, 0)
}

func TestAConnectedAgentHasNoClock(t *testing.T) {
	t.Parallel()
	d := started(defaults())
	d.log(agentlog.Connected)
	if _, timed := d.machine.Deadline(); timed {
		t.Error("a connected agent has a deadline")
	}
	d.advance(24 * time.Hour)
	d.failFor(unknown, time.Hour) // late lines of an earlier attempt
	d.log(agentlog.Disconnected)
	d.failFor(down, 48*time.Hour)
	d.expect(t, "", 1, 0)
}

func TestAnAttemptWithNoOutcome(t *testing.T) {
	t.Parallel()
	d := started(defaults())
	d.advance(59 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	d.expect(t, cause.Unreachable, 1, 0)

	d = started(supervise.Limits{})
	d.advance(119 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(3 * time.Second)
	d.expect(t, "", 2, 1)

	d = started(defaults())
	d.finds = notFound
	d.advance(59 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	d.expect(t, cause.HostNotFound, 1, 0)
}

func TestASilentJVMHasNoClocksAndNoRestarts(t *testing.T) {
	t.Parallel()
	limits := defaults()
	limits.MaxRestarts = 5
	for code, reason := range map[int]cause.Reason{0: cause.Finished, 137: cause.AgentCrashed} {
		d := newDriver(limits)
		d.advance(0)
		d.finds = notFound
		d.failFor(unknown, 24*time.Hour)
		d.expect(t, "", 1, 0)
		d.exit(code)
		d.expect(t, reason, 1, 0)
	}
}

func TestABriefIncompatibleConnectionIsNone(t *testing.T) {
	t.Parallel()
	cycle := func(d *driver, lasts time.Duration) {
		d.log(agentlog.Connected)
		d.send(supervise.Event{Kind: supervise.Logged, Log: agentlog.Incompatible, Cause: tooOld})
		d.advance(lasts)
		d.log(agentlog.Disconnected)
		d.advance(10 * time.Second)
	}
	brief, long := started(defaults()), started(defaults())
	for range 7 {
		cycle(brief, time.Second)
		cycle(long, 31*time.Second)
	}
	brief.expect(t, cause.IncompatibleAgent, 1, 0)
	long.expect(t, "", 1, 0)
}

func TestALateCheckIsIgnored(t *testing.T) {
	t.Parallel()
	d := started(supervise.Limits{Connect: time.Second})
	d.advance(20 * time.Second)
	asked := d.machine.Handle(d.now, supervise.Event{Kind: supervise.Logged, Log: agentlog.AttemptFailed, Cause: notFound})
	if len(asked) != 1 || asked[0].Kind != supervise.Diagnose {
		t.Fatalf("actions %v, want a diagnosis", asked)
	}
	d.log(agentlog.Connected)
	d.send(supervise.Event{Kind: supervise.Checked, ID: asked[0].ID, Cause: notFound})
	d.expect(t, "", 1, 0)
}

func TestACauseThatStandsGetsOneEvent(t *testing.T) {
	t.Parallel()
	d := started(supervise.Limits{EventAfter: 20 * time.Second})
	d.failFor(down, 10*time.Second)
	d.log(agentlog.Connected, agentlog.Disconnected)
	if d.failFor(down, 10*time.Second); len(d.posted) > 0 {
		t.Errorf("Events for %v", d.posted)
	}
	for _, c := range []cause.Cause{down, busy, down, unknown, notFound} {
		d.failFor(c, time.Minute)
	}
	if want := []cause.Reason{down.Reason, busy.Reason, unknown.Reason}; !slices.Equal(d.posted, want) {
		t.Errorf("Events for %v, want %v", d.posted, want)
	}
}
