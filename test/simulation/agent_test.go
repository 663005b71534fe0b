package simulation

import (
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

var (
	down     = cause.Cause{Reason: cause.Unreachable, Message: "down", Outage: true}
	notFound = cause.Cause{Reason: cause.HostNotFound, Message: "no such host"}
	unknown  = cause.Cause{Reason: cause.UnknownAgent, Message: "no such agent"}
	busy     = cause.Cause{Reason: cause.AlreadyConnected, Message: "busy"}
)

// period is a time in which each attempt meets one fault, or none.
type period struct {
	from  time.Duration
	fault cause.Cause
}

// history is a random controller, and a model of the JVM that the real machine supervises.
type history struct {
	*world
	self    *launcher
	limits  supervise.Limits
	periods []period // the last one never ends
	// An old agent exits after a failure, and a wrong preflight fails whatever the world does.
	old, wrongPreflight bool
	// badArchive kills each JVM that is started with it.
	badArchive bool
	// If the kernel shows the JVM's sockets, builds forge lines and the JVM may get stuck.
	watched, stuck bool
	socket         supervise.Socket

	// preparation is how long the waits and the start hooks take.
	preparation time.Duration

	machine *supervise.Machine

	jvm              int // counts up with each start and each exit
	alive, connected bool
	everConnected    bool
	dismissed        bool
	waitingSince     time.Duration
	lastFailure      time.Duration
	crashes          int
	end              cause.Cause
}

func newHistory(w *world, self *launcher) *history {
	h := &history{world: w, self: self, limits: supervise.Limits{Connect: time.Minute, Outage: 15 * time.Minute, Refusal: 30 * time.Second, RefusalConnected: 5 * time.Minute}}
	if h.IntN(2) == 0 {
		h.limits = supervise.Limits{Connect: 1 + h.upTo(2*time.Minute), Outage: 1 + h.upTo(5*time.Minute), Refusal: h.upTo(time.Minute), RefusalConnected: h.upTo(3 * time.Minute)}
	}
	h.limits.Reconnect, h.limits.MaxRestarts = 1+h.upTo(6*time.Minute), h.IntN(3)
	h.old, h.wrongPreflight, h.badArchive = h.IntN(5) == 0, h.IntN(8) == 0, h.IntN(8) == 0
	faults := []cause.Cause{{}, {}, {}, down, down, notFound, unknown, busy}
	for from, n := time.Duration(0), h.IntN(8); n >= 0; n-- {
		h.periods = append(h.periods, period{from, faults[h.IntN(len(faults))]})
		h.after(from, h.cut)
		from += 1 + h.upTo([]time.Duration{2 * time.Second, 40 * time.Second, 4 * time.Minute}[h.IntN(3)])
	}
	for range h.IntN(3) * h.IntN(2) {
		h.after(h.upTo(5*time.Minute), h.crash)
	}
	if h.IntN(4) == 0 {
		h.after(h.upTo(10*time.Minute), h.dismiss)
	}
	if h.watched = h.IntN(2) == 0; h.watched {
		for range h.IntN(20) {
			h.after(h.upTo(10*time.Minute), h.forge)
		}
		h.sometimes(8, h.getStuck)
	}
	for range h.IntN(3) * h.IntN(2) {
		h.after(h.upTo(3*time.Minute), func() { h.frozen += 15*time.Second + h.upTo(time.Hour) })
	}
	h.limits.Prepare, h.limits.Start, h.preparation = h.IntN(3) == 0, time.Minute, h.upTo(70*time.Second)
	h.limits.Drain = time.Duration(h.IntN(2)) * h.upTo(3*time.Minute)
	h.machine = supervise.New(epoch, h.limits, backoff.NewConstantBackOff(time.Second+h.upTo(time.Second)))
	return h
}

// inJVM is after, for as long as the present JVM lives.
func (h *history) inJVM(d time.Duration, run func()) {
	jvm := h.jvm
	h.after(d, func() {
		if h.jvm == jvm {
			run()
		}
	})
}

func (h *history) fault() (fault cause.Cause) {
	for _, s := range h.periods {
		if s.from <= h.now {
			fault = s.fault
		}
	}
	return fault
}

func (h *history) log(event agentlog.EventKind, c cause.Cause) {
	h.send(supervise.Event{Kind: supervise.Logged, Log: event, Cause: c})
}

func (h *history) send(event supervise.Event) {
	if !h.self.alive {
		return
	}
	defer func() { h.self.record.Link = h.machine.Link() }()
	if event.Socket = h.socket; event.Log == agentlog.Connected && h.watched {
		event.Watched, h.socket = true, supervise.SocketOpen
	}
	for _, action := range h.machine.Handle(h.wall(), event) {
		h.violate(h.end.Reason != "", "an action after the verdict")
		switch action.Kind {
		case supervise.Probe, supervise.Diagnose:
			h.violate(h.connected, "a request while connected")
			found := h.fault()
			if h.wrongPreflight {
				found = notFound
			} else if found.FromJenkins() {
				found = cause.Cause{}
			}
			h.after(h.upTo(time.Second), func() { h.send(supervise.Event{Kind: supervise.Checked, ID: action.ID, Cause: found}) })
		case supervise.Start, supervise.Trial, supervise.StartWithoutArchive:
			h.badArchive = h.badArchive && action.Kind != supervise.StartWithoutArchive
			h.startJVM()
		case supervise.Wait, supervise.RunStartHooks:
			pending := map[supervise.ActionKind]cause.Reason{supervise.Wait: cause.DependencyNotReady, supervise.RunStartHooks: cause.StartHookFailed}[action.Kind]
			h.after(0, func() { h.send(supervise.Event{Kind: supervise.Pending, Cause: cause.Cause{Reason: pending}}) })
			h.after(h.preparation/2, func() {
				h.waitingSince = h.now
				h.send(supervise.Event{Kind: supervise.Done})
			})
		case supervise.Stop:
			h.violate(h.connected, "a connected agent was stopped")
			h.jvm++
			h.after(h.upTo(time.Second), func() { h.exit(143) })
		case supervise.End:
			h.end = action.Cause
			h.judge()
			h.self.shutDown(h.end)
		case supervise.CatchUp:
			h.after(h.upTo(250*time.Millisecond), func() { h.send(supervise.Event{Kind: supervise.CaughtUp}) })
		}
	}
}

func (h *history) startJVM() {
	h.violate(h.alive, "a second JVM")
	h.violate(h.limits.Prepare && h.now < h.preparation/2*2, "Java was started before its dependencies")
	h.jvm, h.alive, h.stuck, h.socket = h.jvm+1, true, false, supervise.SocketUnseen
	if h.badArchive {
		h.inJVM(0, func() { h.send(supervise.Event{Kind: supervise.StartedWithArchive}) })
		h.inJVM(time.Millisecond, func() { h.exit(134) })
		return
	}
	h.inJVM(h.upTo(time.Second), func() {
		h.log(agentlog.Readable, cause.Cause{})
		h.attempt()
	})
}

func (h *history) attempt() {
	h.log(agentlog.Attempting, cause.Cause{})
	h.inJVM(h.upTo(time.Second), func() {
		fault := h.fault()
		if !fault.Failed() {
			h.connected, h.everConnected = true, true
			h.log(agentlog.Connected, fault)
			return
		}
		h.lastFailure = h.now
		h.inJVM(10*time.Second, h.attempt)
		if h.old {
			h.inJVM(time.Millisecond, func() { h.exit(255) })
		}
		h.log(agentlog.AttemptFailed, fault)
	})
}

// cut ends a connection when the world turns bad, and now and then when it does not.
func (h *history) cut() {
	if h.connected && !h.dismissed {
		h.hangUp()
		h.log(agentlog.Disconnected, cause.Cause{})
		h.inJVM(h.upTo(10*time.Second), h.attempt)
	}
}

func (h *history) hangUp() {
	if h.connected, h.waitingSince = false, h.now; h.watched {
		h.socket = supervise.SocketClosed
	}
}

// forge is a build whose own agent fails, on the same stream.
func (h *history) forge() {
	if !h.connected || h.dismissed {
		return
	}
	for range 1 + h.IntN(10) {
		switch kind := []agentlog.EventKind{agentlog.Disconnected, agentlog.AttemptFailed, agentlog.Attempting, agentlog.Connected, agentlog.BailedOut}[h.IntN(5)]; kind {
		case agentlog.AttemptFailed:
			h.log(kind, unknown)
		default:
			h.log(kind, cause.Cause{})
		}
	}
}

// getStuck is a JVM whose threads have died: it lives on, and logs nothing.
func (h *history) getStuck() {
	if h.connected && !h.dismissed {
		h.hangUp()
		h.stuck, h.jvm, h.crashes = true, h.jvm+1, h.crashes+1
	}
}

func (h *history) crash() {
	if h.connected && !h.dismissed {
		h.crashes++
		h.waitingSince = h.now
		h.exit(137)
	}
}

func (h *history) dismiss() {
	if h.connected {
		h.dismissed = true
		h.log(agentlog.Dismissed, cause.Cause{})
		h.inJVM(h.upTo(time.Second), func() { h.exit(0) })
	}
}

func (h *history) exit(code int) {
	h.jvm, h.alive, h.connected = h.jvm+1, false, false
	h.send(supervise.Event{Kind: supervise.Exited, Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}})
}

// judge holds a verdict against the world itself, not against the machine's clocks.
func (h *history) judge() {
	switch {
	case h.end.Reason == cause.Terminated:
		h.violate(!h.self.signalled || h.dismissed, "Terminated needs a signal, and no dismissal")
	case h.dismissed || !h.end.Failed():
		h.violate(h.dismissed != (h.end.Reason == cause.Finished), "a dismissal and Finished must go together")
	case h.self.signalled:
		h.violate(true, "a failure after a signal")
	case h.end.Reason == cause.DependencyNotReady || h.end.Reason == cause.StartHookFailed:
		h.violate(h.preparation < h.limits.Start-3*time.Second, "the start was within its limit")
	case strings.Contains(h.end.Message, "connections that each ended"):
		h.violate(h.connected || len(h.periods) < 5, "there were not five connections")
	case h.end.Reason == cause.AgentCrashed:
		h.violate(h.crashes != h.limits.MaxRestarts+1, "the restarts were not used up")
	default:
		h.violate(h.connected, "a connected agent was ended")
		h.violate(h.lastFailure < h.waitingSince || h.now-h.lastFailure > 2*time.Second, "the verdict rests on no fresh failure of Java's")
		h.violate(!h.limitPassed(), "the agent was ended within its limits")
	}
}

// limitPassed reports whether the world had used up any limit at Java's last
// failure. A period too short to be seen may count as its neighbours' kind.
func (h *history) limitPassed() bool {
	const unseen = 13 * time.Second
	var up, outage time.Duration
	refusedSince := h.waitingSince
	for i, s := range h.periods {
		until := time.Duration(1 << 62)
		if i+1 < len(h.periods) {
			until = h.periods[i+1].from
		}
		span := max(min(until, h.now)-max(s.from, h.waitingSince), 0)
		// Preflight cannot see a refusal, and one that is wrong sees no outage.
		if s.fault.Outage || span <= unseen {
			outage += span
		}
		if !s.fault.Outage || span <= unseen || h.wrongPreflight {
			up += span
		}
		if span > unseen && !s.fault.Refused() && !h.wrongPreflight {
			refusedSince = until
		}
	}
	refusal, waited := h.limits.Refusal, h.now-h.waitingSince
	if h.everConnected {
		refusal = h.limits.RefusalConnected
	}
	const slack = 2 * time.Second // between a look at the world and its result
	switch {
	case h.end.Refused() && refusal > 0 && h.now-refusedSince+slack >= refusal && waited >= refusal:
		return true
	case h.everConnected:
		return waited >= h.limits.Reconnect
	}
	return waited >= min(h.limits.Connect, h.limits.Outage) && (up+slack >= h.limits.Connect || outage+slack >= h.limits.Outage)
}
