package supervise_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

func connected(limits supervise.Limits) *driver {
	d := started(limits)
	d.watched = true
	d.log(agentlog.Connected)
	return d
}

func (d *driver) expectLink(t *testing.T, want record.Link) {
	t.Helper()
	if got := d.machine.Link(); got != want {
		t.Fatalf("after %s the agent is %s, not %s", d.elapsed(), got, want)
	}
}

func TestTheKernelKnowsOfALostConnection(t *testing.T) {
	t.Parallel()
	d := connected(defaults())
	d.socket = supervise.SocketClosed
	d.advance(10 * time.Second)
	d.expectLink(t, record.Reconnecting)
	d.advance(119 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	d.expect(t, cause.AgentCrashed, 1, 1)
}

func TestAStuckJVMQuotesItsOutOfMemoryError(t *testing.T) {
	t.Parallel()
	d := connected(defaults())
	d.send(supervise.Event{Kind: supervise.Logged, Log: agentlog.OutOfMemory, Cause: cause.Cause{Reason: cause.AgentCrashed, Message: "Java heap space"}})
	d.advance(time.Hour)
	d.socket = supervise.SocketClosed
	d.advance(39 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	if d.expect(t, cause.AgentCrashed, 1, 1); !strings.HasSuffix(d.end.Message, "after Java heap space") {
		t.Errorf("the message is %q", d.end.Message)
	}
}

// Over WebSocket the agent logs nothing while a connect waits, which Linux allows 127 s.
func TestSilenceStopsNoJVMThatHasASocket(t *testing.T) {
	t.Parallel()
	for _, socket := range []supervise.Socket{supervise.SocketReplaced, supervise.SocketDialing} {
		d := connected(defaults())
		d.socket = socket
		if d.log(agentlog.Disconnected); socket == supervise.SocketReplaced {
			d.log(agentlog.Attempting)
		}
		d.advance(time.Hour)
		d.expect(t, "", 1, 0)
	}
}

func TestASocketThatClosesJustAfterTheLine(t *testing.T) {
	t.Parallel()
	d := connected(defaults())
	d.log(agentlog.Disconnected)
	d.expectLink(t, record.Connected)
	d.socket = supervise.SocketClosed
	d.advance(100 * time.Millisecond)
	d.expectLink(t, record.Reconnecting)
}

func TestAForgedDismissalWearsOff(t *testing.T) {
	t.Parallel()
	d := connected(defaults())
	d.log(agentlog.Dismissed)
	d.advance(2 * time.Minute)
	d.send(supervise.Event{Kind: supervise.Signalled, Signal: syscall.SIGTERM})
	d.expect(t, cause.Terminated, 1, 0)

	d = connected(defaults())
	d.log(agentlog.Dismissed)
	d.socket = supervise.SocketClosed
	d.failFor(unknown, time.Hour)
	d.expect(t, cause.UnknownAgent, 1, 0)
}

func TestConnectionsThatEndAtOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		times       int
		life, limit time.Duration
		between     cause.Cause
		want        cause.Reason
	}{
		"five that span the limit": {5, 10 * time.Second, time.Minute, cause.Cause{}, cause.UnexpectedResponse},
		"with a cause of Java's":   {5, 10 * time.Second, time.Minute, busy, cause.AlreadyConnected},
		"four":                     {4, 10 * time.Second, time.Second, cause.Cause{}, ""},
		"five within the limit":    {5, time.Second, time.Minute, cause.Cause{}, ""},
		"longer ones":              {50, 11 * time.Second, time.Minute, cause.Cause{}, ""},
		"with outages":             {50, time.Second, time.Minute, down, ""},
		"with no limit":            {50, time.Second, 0, cause.Cause{}, ""},
	} {
		d := started(supervise.Limits{RefusalConnected: c.limit})
		for range c.times {
			d.log(agentlog.Connected)
			d.advance(c.life)
			if d.log(agentlog.Disconnected); c.between.Failed() {
				d.fail(c.between)
			}
			d.advance(10 * time.Second)
		}
		if d.end.Reason != c.want {
			t.Errorf("%s: %+v", name, d.end)
		}
	}
}

func TestFrozenTimeCountsAgainstNoLimit(t *testing.T) {
	t.Parallel()
	d := started(defaults())
	d.fail(busy)
	d.now = d.now.Add(132 * time.Second)
	d.advance(0)
	d.failFor(busy, 50*time.Second)
	d.expect(t, "", 1, 0)
	d.failFor(busy, 10*time.Second)
	d.expect(t, cause.AlreadyConnected, 1, 0)
}

func TestAJVMThatABuildKills(t *testing.T) {
	t.Parallel()
	limits := defaults()
	limits.KillRestarts = 3
	kill := supervise.Event{Kind: supervise.Exited, Cause: cause.Cause{Reason: cause.AgentCrashed, Status: 137}, NoOOMKill: true}
	d := connected(limits)
	for starts := range 3 {
		d.send(kill)
		d.advance(time.Second)
		d.log(agentlog.Readable, agentlog.Connected)
		d.expect(t, "", starts+2, 0)
	}
	d.send(kill)
	d.expect(t, cause.AgentCrashed, 4, 0)

	d = started(limits) // not connected
	d.send(kill)
	d.expect(t, cause.AgentCrashed, 1, 0)
	d = connected(limits) // perhaps the kernel has killed it
	d.exit(137)
	d.expect(t, cause.AgentCrashed, 1, 0)
}

func TestAForkThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	d := newDriver(defaults())
	for d.end.Reason == "" {
		d.advance(time.Second)
		d.send(supervise.Event{Kind: supervise.StartFailed, Cause: explain.NoJava(spec.Java{}, syscall.EAGAIN)})
	}
	d.expect(t, cause.AgentCrashed, 60, 0)
}

func TestASocketThatIsNotReadNeedsAnOutOfMemoryErrorToo(t *testing.T) {
	t.Parallel()
	d := newDriver(defaults())
	d.watched = true
	d.advance(0)
	d.log(agentlog.Readable, agentlog.Connected)
	d.socket = supervise.SocketUnread
	d.advance(time.Hour)
	d.socket = supervise.SocketOpen
	d.send(supervise.Event{Kind: supervise.Logged, Log: agentlog.OutOfMemory, Cause: cause.Cause{Reason: cause.AgentCrashed, Message: "OutOfMemoryError"}})
	d.advance(time.Hour)
	d.expect(t, "", 1, 0)

	d.socket = supervise.SocketUnread
	d.advance(80 * time.Second)
	d.expect(t, cause.AgentCrashed, 1, 1)
}

func TestAJVMThatReadsAgainIsConnected(t *testing.T) {
	t.Parallel()
	limits := defaults()
	limits.Reconnect = time.Minute
	d := started(limits)
	d.watched = true
	d.log(agentlog.Connected)
	d.send(supervise.Event{Kind: supervise.Logged, Log: agentlog.OutOfMemory, Cause: cause.Cause{Reason: cause.AgentCrashed, Message: "OutOfMemoryError"}})
	d.socket = supervise.SocketUnread
	d.advance(50 * time.Second)
	if link := d.machine.Link(); link != record.Reconnecting {
		t.Fatalf("while it does not read, the link is %q", link)
	}
	d.socket = supervise.SocketOpen
	d.advance(time.Hour)
	d.fail(down)
	if link := d.machine.Link(); link != record.Connected {
		t.Errorf("after it has read again, the link is %q", link)
	}
	d.expect(t, "", 1, 0)
}
