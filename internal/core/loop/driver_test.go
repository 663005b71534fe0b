package loop_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
)

const agentPort = 50000

var (
	epoch = time.Unix(1e9, 0)

	down     = cause.Cause{Reason: cause.Unreachable, Message: "down", Outage: true}
	notFound = cause.Cause{Reason: cause.HostNotFound, Message: "no such host"}
	unknown  = cause.Cause{Reason: cause.UnknownAgent, Message: "no such agent"}
	busy     = cause.Cause{Reason: cause.AlreadyConnected, Message: "busy"}
	tooOld   = cause.Cause{Reason: cause.IncompatibleAgent, Message: "Java is too old"}
)

// limits are the settings of a driver's agent.
type limits struct {
	Connect, Outage, Reconnect, Refusal, RefusalConnected time.Duration
	MaxRestarts                                           int
	RestartKilled                                         bool
	EventAfter, Drain                                     time.Duration
	NoReconnect, WebSocket, OwnLogging, FetchJar          bool
}

func defaults() limits {
	return limits{Connect: time.Minute, Outage: 15 * time.Minute, Refusal: 30 * time.Second, RefusalConnected: 5 * time.Minute}
}

// driver runs an agent's loop on a clock of its own, up to the start of its shutdown.
// Each effect has its result at once.
type driver struct {
	loop   *loop.Loop
	limits limits
	now    time.Time
	// finds is the result of each check, and download that of each repair.
	finds, download cause.Cause
	// hold keeps the results of checks in held.
	hold bool
	held []event.Event

	// sockets are the JVM's. They can be read only if watched is set.
	sockets []event.Socket
	watched bool
	inodes  uint32

	// peers are the pod's other launchers, and readings counts how often they were read.
	peers    []record.Peer
	readings int

	starts, stops int
	posted        []cause.Reason
	reported, end cause.Cause
	record        record.Record
}

func newDriver(l limits) *driver {
	config := loop.Config{
		Role: record.Agent, Position: policy.Position{PID: 1}, HasStateDir: true, HasToken: true,
		Effective:       policy.Choices{SelfDelete: setting.DeleteAuto, KindCleanup: setting.KindNow},
		ShutdownTimeout: 25 * time.Second,
		Agent: loop.AgentConfig{
			Limits: supervise.Limits{
				Connect: l.Connect, Outage: l.Outage, Refusal: l.Refusal, RefusalConnected: l.RefusalConnected,
				MaxRestarts: l.MaxRestarts, RestartKilled: l.RestartKilled, FetchJar: l.FetchJar,
			},
			DrainTimeout: l.Drain, EventAfter: l.EventAfter, Backoff: backoff.NewConstantBackOff(time.Second),
		},
	}
	return &driver{loop: loop.New(epoch, config), limits: l, now: epoch}
}

// started returns a driver whose JVM has begun its first attempt.
func started(l limits) *driver {
	d := newDriver(l)
	d.advance(0)
	d.log(agentlog.Readable)
	return d
}

func (d *driver) elapsed() time.Duration {
	return d.now.Sub(epoch)
}

func (d *driver) send(first event.Event) {
	for queue := []event.Event{first}; len(queue) > 0 && d.end.Reason == ""; queue = queue[1:] {
		for _, e := range d.loop.Handle(d.now, queue[0]) {
			if result := d.do(e); result != nil {
				queue = append(queue, result)
			}
		}
	}
}

// do returns an effect's result, or nil.
func (d *driver) do(e effect.Effect) event.Event {
	switch e := e.(type) {
	case effect.WaitForDependencies, effect.RunStartHooks:
		return event.StepDone{}
	case effect.Configure:
		l := d.limits
		return event.StepDone{Options: event.AgentOptions{
			Reconnect: l.Reconnect, NoReconnect: l.NoReconnect, WebSocket: l.WebSocket, OwnLogging: l.OwnLogging,
		}}
	case effect.Preflight:
		return d.checked(e.ID)
	case effect.Diagnose:
		return d.checked(e.ID)
	case effect.Repair:
		return event.Repaired{Cause: d.download}
	case effect.StartJVM:
		d.starts++
		d.sockets = nil
	case effect.StopJVM:
		d.stops++
		return exited(143)
	case effect.FlushLog:
		return event.LogFlushed{}
	case effect.ReadSockets:
		return event.SocketsRead{Sockets: d.readSockets()}
	case effect.Sample:
		return event.Sampled{}
	case effect.ReadDeletionStatus:
		status := record.DeletionStatus{Status: record.Terminating, AskedAt: d.now, Deadline: epoch.AddDate(1, 0, 0), Grace: 1000 * time.Hour}
		return event.DeletionStatusRead{Status: status}
	case effect.SyncState:
		d.readings++
		d.record = e.Record
		d.end = e.Record.Verdict
		return event.StateSynced{Peers: d.peers, Saved: true, Known: true}
	case effect.Pin:
		if e.Cause.Failed() {
			d.reported = e.Cause
		}
	case effect.PostEvent:
		d.posted = append(d.posted, e.Cause.Reason)
	}
	return nil
}

func (d *driver) checked(id int) event.Event {
	result := event.Checked{ID: id, Cause: d.finds}
	if d.hold {
		d.held = append(d.held, result)
		return nil
	}
	return result
}

func (d *driver) readSockets() event.Sockets {
	if !d.watched {
		return event.Sockets{}
	}
	return event.Sockets{Known: true, At: d.now, List: slices.Clone(d.sockets)}
}

// open gives the JVM a socket to a port, which has last received data some time ago. It returns the inode.
func (d *driver) open(port uint16, idle time.Duration) uint32 {
	d.inodes++
	remote := netip.AddrPortFrom(netip.IPv6Loopback(), port)
	d.sockets = append(d.sockets, event.Socket{Inode: d.inodes, Remote: remote, Established: true, Idle: idle})
	return d.inodes
}

func (d *driver) close(inode uint32) {
	d.sockets = slices.DeleteFunc(d.sockets, func(s event.Socket) bool { return s.Inode == inode })
}

func (d *driver) advance(by time.Duration) {
	until := d.now.Add(by)
	for d.end.Reason == "" && d.loop.Deadline().Due(until) {
		d.now = d.loop.Deadline().NotBefore(d.now).Time()
		d.send(event.Tick{})
	}
	d.now = until
}

func (d *driver) logged(kind agentlog.EventKind, c cause.Cause) {
	ports := event.Ports{Connection: []uint16{agentPort}, Attempt: []uint16{agentPort}}
	d.send(event.Logged{Kind: kind, Cause: c, Sockets: d.readSockets(), Ports: ports})
}

func (d *driver) log(kinds ...agentlog.EventKind) {
	for _, kind := range kinds {
		d.logged(kind, cause.Cause{})
	}
}

func (d *driver) fail(c cause.Cause) {
	d.logged(agentlog.AttemptFailed, c)
}

// failFor has Java fail now, and every 10 s for a time.
func (d *driver) failFor(c cause.Cause, span time.Duration) {
	for d.fail(c); span > 0 && d.end.Reason == ""; span -= 10 * time.Second {
		d.advance(10 * time.Second)
		d.fail(c)
	}
}

func exited(code int) event.JVMExited {
	return event.JVMExited{Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}}
}

func (d *driver) exit(code int) {
	d.send(exited(code))
}

func (d *driver) expect(t *testing.T, reason cause.Reason, starts, stops int) {
	t.Helper()
	if d.end.Reason != reason || d.starts != starts || d.stops != stops {
		t.Fatalf("after %s: verdict %q, %d starts and %d stops; want %q, %d and %d",
			d.elapsed(), d.end.Reason, d.starts, d.stops, reason, starts, stops)
	}
}

func (d *driver) expectLink(t *testing.T, want record.Link) {
	t.Helper()
	if d.record.Link != want {
		t.Fatalf("after %s the agent is %s, not %s", d.elapsed(), d.record.Link, want)
	}
}
