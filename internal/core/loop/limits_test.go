package loop_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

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
	l := defaults()
	l.Connect = 0
	d := started(l)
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

	d = started(limits{})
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
	l := defaults()
	l.MaxRestarts = 5
	for code, reason := range map[int]cause.Reason{0: cause.Finished, 137: cause.AgentCrashed} {
		d := newDriver(l)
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
		d.logged(agentlog.Incompatible, tooOld)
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
	d := started(limits{Connect: time.Second})
	d.advance(20 * time.Second)
	d.hold = true
	d.finds = notFound
	d.fail(notFound)
	if len(d.held) != 1 {
		t.Fatalf("checks %v, want a diagnosis", d.held)
	}
	d.log(agentlog.Connected)
	d.send(d.held[0])
	d.expect(t, "", 1, 0)
}

func TestACauseThatStandsGetsOneEvent(t *testing.T) {
	t.Parallel()
	d := started(limits{EventAfter: 20 * time.Second})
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

func TestAHintNamesTheLimitThatApplies(t *testing.T) {
	t.Parallel()
	unavailable := cause.Cause{Reason: cause.ControllerUnavailable, Outage: true}
	for reconnect, want := range map[time.Duration]string{0: "", time.Hour: "; to wait longer, raise LAUNCHER_RECONNECT_TIMEOUT"} {
		d := started(limits{Outage: time.Hour, Reconnect: reconnect})
		d.fail(unavailable)
		if !strings.HasSuffix(d.reported.Hint, "LAUNCHER_OUTAGE_TIMEOUT") {
			t.Errorf("before a connection the hint is %q", d.reported.Hint)
		}
		d.log(agentlog.Connected, agentlog.Disconnected)
		d.fail(unavailable)
		if d.reported.Hint != want {
			t.Errorf("after a connection the hint is %q", d.reported.Hint)
		}
	}
}

func TestAJVMIsStoppedOnlyForAJarThatHasArrived(t *testing.T) {
	t.Parallel()
	oldJar := cause.Cause{Reason: cause.IncompatibleAgent, Remedy: cause.Remedy{FetchJar: true}}
	d := started(limits{FetchJar: true})
	d.log(agentlog.Connected, agentlog.Disconnected)
	for _, problem := range []cause.Reason{cause.UnexpectedResponse, cause.WorkDirUnusable} {
		d.download = cause.Cause{Reason: problem}
		d.failFor(oldJar, time.Hour)
		d.expect(t, "", 1, 0)
	}
	d.download = cause.Cause{}
	d.fail(oldJar)
	d.advance(time.Second)
	d.expect(t, "", 2, 1)
}
