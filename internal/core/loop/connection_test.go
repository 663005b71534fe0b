package loop_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

var outOfMemory = cause.Cause{Reason: cause.AgentCrashed, Message: "Java heap space"}

// connected returns a driver whose agent has one socket, and that socket's inode.
func connected(l limits) (*driver, uint32) {
	d := started(l)
	return d, d.connect()
}

func (d *driver) connect() uint32 {
	d.watched = true
	socket := d.open(agentPort, 0)
	d.log(agentlog.Connected)
	return socket
}

func TestTheKernelKnowsOfALostConnection(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.close(socket)
	d.advance(10 * time.Second)
	d.expectLink(t, record.Reconnecting)
	d.advance(119 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	d.expect(t, cause.AgentCrashed, 1, 1)
}

func TestTheKernelIsAskedDuringADrain(t *testing.T) {
	t.Parallel()
	d, socket := connected(limits{Drain: time.Hour})
	d.send(event.Signalled{Signal: cause.SIGTERM})
	d.advance(time.Minute)
	d.close(socket)
	d.advance(10 * time.Second)
	d.expectLink(t, record.Reconnecting)
	d.advance(2 * time.Minute)
	d.expect(t, cause.Terminated, 1, 1)
}

func TestAStuckJVMQuotesItsOutOfMemoryError(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.advance(9 * time.Minute)
	d.close(socket)
	d.advance(39 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(time.Second)
	d.expect(t, cause.AgentCrashed, 1, 1)
	if !strings.HasSuffix(d.end.Message, "after Java heap space") {
		t.Errorf("the message is %q", d.end.Message)
	}
}

func TestFurtherOutOfMemoryErrorsGainNoTime(t *testing.T) {
	t.Parallel()
	for _, line := range []agentlog.EventKind{agentlog.Disconnected, agentlog.Attempting} {
		d, socket := connected(defaults())
		d.close(socket)
		d.log(agentlog.Disconnected, line)
		if line == agentlog.Attempting {
			d.open(agentPort, 0)
		}
		for range 6 {
			d.expect(t, "", 1, 0)
			d.logged(agentlog.OutOfMemory, outOfMemory)
			d.advance(5 * time.Second)
		}
		d.expect(t, cause.AgentCrashed, 1, 1)
	}
}

func TestAJVMOutlivesAnOldOutOfMemoryError(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.advance(time.Hour)
	d.close(socket)
	d.log(agentlog.Disconnected, agentlog.Attempting)
	d.advance(100 * time.Second)
	d.connect()
	d.advance(time.Hour)
	d.expect(t, "", 1, 0)
}

// The other socket is a Java agent's, to the same port. It has received data later, so it is taken for the agent's.
func TestAWrongGuessEndsNothing(t *testing.T) {
	t.Parallel()
	d := started(limits{Reconnect: time.Second})
	d.watched = true
	own := d.open(agentPort, 50*time.Millisecond)
	other := d.open(agentPort, 0)
	d.open(443, time.Minute)
	d.log(agentlog.Connected)
	d.close(other)
	d.advance(time.Minute)
	d.log(agentlog.Disconnected)
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.failFor(unknown, time.Hour)
	d.expect(t, "", 1, 0)
	d.expectLink(t, record.Connected)

	// The next guess is right.
	d.close(own)
	d.log(agentlog.Disconnected)
	d.expectLink(t, record.Reconnecting)
}

func TestForgedLinesWhileAKeepAliveSocketCloses(t *testing.T) {
	t.Parallel()
	d := started(limits{Reconnect: 1})
	d.watched = true
	keepAlive := d.open(agentPort, 300*time.Millisecond)
	d.connect()
	d.log(agentlog.Disconnected)
	d.close(keepAlive)
	d.failFor(unknown, time.Hour)
	d.expect(t, "", 1, 0)
	d.expectLink(t, record.Connected)
}

func TestAPluginsSocketToTheSameIngress(t *testing.T) {
	t.Parallel()
	for _, idle := range []time.Duration{0, time.Minute} {
		d := started(defaults())
		d.watched = true
		socket := d.open(agentPort, 10*time.Millisecond)
		d.open(agentPort, idle)
		d.log(agentlog.Connected)
		d.close(socket)
		d.log(agentlog.Disconnected, agentlog.Attempting)
		socket = d.open(agentPort, 10*time.Millisecond)
		d.log(agentlog.Connected)
		d.advance(time.Hour)

		d.close(socket)
		d.log(agentlog.Disconnected)
		d.failFor(unknown, 5*time.Minute)
		d.expect(t, cause.UnknownAgent, 1, 0)
	}
}

func TestAnotherSocketKeepsADeadAgentOnlyUntilTheReconnectLimit(t *testing.T) {
	t.Parallel()
	for _, openedLater := range []bool{true, false} {
		d := started(limits{Reconnect: time.Hour})
		if !openedLater {
			d.open(agentPort, time.Minute)
		}
		socket := d.connect()
		if openedLater {
			d.open(agentPort, 0)
		}
		d.logged(agentlog.OutOfMemory, outOfMemory)
		d.close(socket)
		d.advance(time.Hour)
		d.expect(t, "", 1, 0)
		d.advance(10 * time.Second)
		d.expect(t, cause.AgentCrashed, 1, 1)
	}
}

func TestSilenceStopsNoJVMThatHasATrackedSocket(t *testing.T) {
	t.Parallel()
	d := started(limits{Reconnect: time.Minute})
	d.open(443, time.Minute)
	d.close(d.connect())
	d.log(agentlog.Disconnected)
	d.advance(time.Hour)
	d.expect(t, "", 1, 0)
}

// Over WebSocket the agent logs nothing while a connect waits, which Linux allows 127 s.
func TestSilenceStopsNoJVMThatIsConnecting(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.close(socket)
	d.open(agentPort, 0)
	d.sockets[0].Established = false
	d.log(agentlog.Disconnected)
	d.advance(time.Hour)
	d.expect(t, "", 1, 0)
}

func TestAHandshakeThatStalls(t *testing.T) {
	t.Parallel()
	handshake := cause.Cause{Reason: cause.Unreachable, Message: "the handshake"}
	d, socket := connected(defaults())
	d.close(socket)
	d.log(agentlog.Disconnected, agentlog.Attempting)
	d.open(agentPort, 0)
	d.logged(agentlog.Handshaking, handshake)
	d.advance(119 * time.Second)
	d.expect(t, "", 1, 0)
	d.advance(2 * time.Second)
	d.expect(t, "", 2, 1)

	d = started(defaults())
	d.logged(agentlog.Handshaking, handshake)
	d.advance(time.Minute)
	if !strings.HasPrefix(d.end.Message, "the handshake had no outcome in 60s") {
		t.Errorf("the verdict is %+v", d.end)
	}
}

func TestASocketThatClosesJustAfterTheLine(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.log(agentlog.Disconnected)
	d.expectLink(t, record.Connected)
	d.close(socket)
	d.advance(100 * time.Millisecond)
	d.expectLink(t, record.Reconnecting)
}

func TestAReadingThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	d, _ := connected(limits{Reconnect: 1})
	d.watched = false
	d.log(agentlog.Disconnected)
	d.failFor(unknown, time.Hour)
	d.expect(t, "", 1, 0)
}

func TestAForgedDismissalWearsOff(t *testing.T) {
	t.Parallel()
	d, _ := connected(defaults())
	d.log(agentlog.Dismissed)
	d.advance(2 * time.Minute)
	d.send(event.Signalled{Signal: cause.SIGTERM})
	d.expect(t, cause.Terminated, 1, 0)

	d, socket := connected(defaults())
	d.log(agentlog.Dismissed)
	d.close(socket)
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
		d := started(limits{RefusalConnected: c.limit})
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
	l := defaults()
	l.RestartKilled = true
	kill := event.JVMExited{Cause: cause.Cause{Reason: cause.AgentCrashed, Status: 137}, NoOOMKill: true}
	d, _ := connected(l)
	for starts, code := range []int{137, 137, 137, 137, 134, 138, 143} {
		d.send(event.JVMExited{Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}, NoOOMKill: true})
		d.advance(time.Second)
		d.log(agentlog.Readable, agentlog.Connected)
		d.expect(t, "", starts+2, 0)
	}
	d.send(kill)
	d.advance(time.Second)
	d.send(kill) // before it has connected again
	d.advance(time.Second)
	d.expect(t, "", 10, 0)
	if d.reported.Failed() {
		t.Errorf("a build's signal has counted as the failure %v", d.reported)
	}
	d.exit(134) // it aborts by itself
	d.expect(t, cause.AgentCrashed, 10, 0)

	d = started(l) // not connected
	d.send(kill)
	d.expect(t, cause.AgentCrashed, 1, 0)
	d, _ = connected(l) // perhaps the kernel has killed it
	d.exit(137)
	d.expect(t, cause.AgentCrashed, 1, 0)
}

func TestAForkThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	d := newDriver(defaults())
	for d.end.Reason == "" {
		d.advance(time.Second)
		d.send(event.JVMStartFailed{Cause: explain.NoJava(spec.Java{}, syscall.EAGAIN)})
	}
	d.expect(t, cause.AgentCrashed, 60, 0)
}

func TestASocketThatIsNotReadNeedsAnOutOfMemoryErrorToo(t *testing.T) {
	t.Parallel()
	d, _ := connected(defaults())
	d.sockets[0].Unread = 8 << 10
	d.advance(time.Hour)
	d.sockets[0].Unread = 0
	d.advance(10 * time.Second)
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.advance(9 * time.Minute)
	d.expect(t, "", 1, 0)

	d.sockets[0].Unread = 8 << 10
	d.advance(80 * time.Second)
	d.expect(t, cause.AgentCrashed, 1, 1)
}

func TestOldLinesDoNotCount(t *testing.T) {
	t.Parallel()
	d, socket := connected(defaults())
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.log(agentlog.Dismissed)
	d.advance(time.Hour)
	d.sockets[0].Unread = 8 << 10
	d.advance(time.Hour)
	d.expectLink(t, record.Connected)

	d.close(socket)
	d.advance(time.Minute)
	d.expect(t, "", 1, 0)
	d.send(event.Signalled{Signal: cause.SIGTERM})
	d.expect(t, cause.Terminated, 1, 0)
}

func TestADrainWithoutAConnectionEndsWhenJenkinsGivesUp(t *testing.T) {
	t.Parallel()
	d, socket := connected(limits{Drain: time.Hour})
	d.send(event.Signalled{Signal: cause.SIGTERM})
	d.close(socket)
	d.log(agentlog.Disconnected)
	d.failFor(down, 290*time.Second)
	d.expect(t, "", 1, 0)
	if !strings.HasPrefix(d.reported.Hint, "this address has worked before") {
		t.Errorf("the hint is %q", d.reported.Hint)
	}
	d.failFor(down, 20*time.Second)
	d.expect(t, cause.Terminated, 1, 0)
}

func TestAJVMThatReadsAgainIsConnected(t *testing.T) {
	t.Parallel()
	d, _ := connected(limits{Reconnect: time.Minute})
	d.logged(agentlog.OutOfMemory, outOfMemory)
	d.sockets[0].Unread = 8 << 10
	d.advance(50 * time.Second)
	d.expectLink(t, record.Reconnecting)
	d.sockets[0].Unread = 0
	d.advance(time.Hour)
	d.fail(down)
	d.expectLink(t, record.Connected)
	d.expect(t, "", 1, 0)
}
