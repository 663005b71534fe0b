package verdict_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/verdict"
)

var histories = flag.Uint64("histories", 5000, "number of histories to simulate")

// spell is a time in which each attempt meets one fault, or none.
type spell struct {
	from  time.Duration
	fault cause.Cause
}

// history is a random world, and a model of the agent in it.
type history struct {
	*rand.Rand
	limits verdict.Limits
	spells []spell // the last one never ends
	// An old agent exits after a failure, and a wrong preflight fails whatever the world does.
	old, wrongPreflight bool
	signalAt            time.Duration

	machine *verdict.Machine
	now     time.Duration
	queue   []scheduled

	jvm                  int // counts up with each start and each exit
	alive, connected     bool
	everConnected        bool
	dismissed            bool
	waitingSince         time.Duration
	lastFailure          time.Duration
	crashes, ends, steps int
	end                  cause.Cause
	violation            string
}

type scheduled struct {
	at  time.Duration
	run func()
}

func (h *history) upTo(limit time.Duration) time.Duration {
	return time.Duration(h.Int64N(int64(limit)))
}

func newHistory(seed uint64) *history {
	h := &history{Rand: rand.New(rand.NewPCG(seed, 0)), limits: defaults(), signalAt: time.Duration(1 << 62)}
	if h.IntN(2) == 0 {
		h.limits = verdict.Limits{Connect: 1 + h.upTo(2*time.Minute), Outage: 1 + h.upTo(5*time.Minute), Refusal: h.upTo(time.Minute), RefusalConnected: h.upTo(3 * time.Minute)}
	}
	h.limits.Reconnect, h.limits.MaxRestarts = 1+h.upTo(6*time.Minute), h.IntN(3)
	h.old, h.wrongPreflight = h.IntN(5) == 0, h.IntN(8) == 0
	faults := []cause.Cause{{}, {}, {}, down, down, notFound, unknown, busy}
	for from, n := time.Duration(0), h.IntN(8); n >= 0; n-- {
		h.spells = append(h.spells, spell{from, faults[h.IntN(len(faults))]})
		h.after(from, h.cut)
		from += 1 + h.upTo([]time.Duration{2 * time.Second, 40 * time.Second, 4 * time.Minute}[h.IntN(3)])
	}
	for range h.IntN(3) * h.IntN(2) {
		h.after(h.upTo(5*time.Minute), h.crash)
	}
	if h.IntN(4) == 0 {
		h.after(h.upTo(10*time.Minute), h.dismiss)
	}
	if h.IntN(6) == 0 {
		h.signalAt = h.upTo(10 * time.Minute)
	}
	h.machine = verdict.New(epoch, h.limits, backoff.NewConstantBackOff(time.Second+h.upTo(time.Second)))
	return h
}

func (h *history) after(d time.Duration, run func()) {
	i := slices.IndexFunc(h.queue, func(s scheduled) bool { return s.at > h.now+d })
	if i < 0 {
		i = len(h.queue)
	}
	h.queue = slices.Insert(h.queue, i, scheduled{h.now + d, run})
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
	for _, s := range h.spells {
		if s.from <= h.now {
			fault = s.fault
		}
	}
	return fault
}

func (h *history) violate(broken bool, what string) {
	if broken && h.violation == "" {
		h.violation = fmt.Sprintf("at %s: %s", h.now, what)
	}
}

func (h *history) log(news remoting.NewsKind, c cause.Cause) {
	h.send(verdict.Event{Kind: verdict.Logged, News: news, Cause: c})
}

func (h *history) send(event verdict.Event) {
	for _, action := range h.machine.Handle(epoch.Add(h.now), event) {
		h.violate(h.ends > 0, "an action after the verdict")
		switch action.Kind {
		case verdict.Probe, verdict.Diagnose:
			h.violate(h.connected, "a request while connected")
			found := h.fault()
			if h.wrongPreflight {
				found = notFound
			} else if found.FromJenkins() {
				found = cause.Cause{}
			}
			h.after(h.upTo(time.Second), func() { h.send(verdict.Event{Kind: verdict.Checked, ID: action.ID, Cause: found}) })
		case verdict.Start, verdict.Trial:
			h.violate(h.alive, "a second JVM")
			h.jvm, h.alive = h.jvm+1, true
			h.inJVM(h.upTo(time.Second), func() {
				h.log(remoting.Readable, cause.Cause{})
				h.attempt()
			})
		case verdict.Stop:
			h.violate(h.connected, "a connected agent was stopped")
			h.jvm++
			h.after(h.upTo(time.Second), func() { h.exit(143) })
		case verdict.End:
			h.ends++
			h.end = action.Cause
			h.judge()
		case verdict.Report, verdict.Up:
		}
	}
}

func (h *history) attempt() {
	h.log(remoting.Attempting, cause.Cause{})
	h.inJVM(h.upTo(time.Second), func() {
		fault := h.fault()
		if !fault.Failed() {
			h.connected, h.everConnected = true, true
			h.log(remoting.Connected, fault)
			return
		}
		h.lastFailure = h.now
		h.inJVM(10*time.Second, h.attempt)
		if h.old {
			h.inJVM(time.Millisecond, func() { h.exit(255) })
		}
		h.log(remoting.AttemptFailed, fault)
	})
}

// cut ends a connection when the world turns bad, and now and then when it does not.
func (h *history) cut() {
	if h.connected && !h.dismissed {
		h.connected, h.waitingSince = false, h.now
		h.log(remoting.Disconnected, cause.Cause{})
		h.inJVM(h.upTo(10*time.Second), h.attempt)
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
		h.log(remoting.Dismissed, cause.Cause{})
		h.inJVM(h.upTo(time.Second), func() { h.exit(0) })
	}
}

func (h *history) exit(code int) {
	h.jvm, h.alive, h.connected = h.jvm+1, false, false
	h.send(verdict.Event{Kind: verdict.Exited, Cause: cause.Cause{Reason: cause.AgentCrashed, Status: code}})
}

// judge holds a verdict against the world itself, not against the machine's clocks.
func (h *history) judge() {
	switch {
	case h.dismissed || !h.end.Failed():
		h.violate(h.dismissed != (h.end.Reason == cause.Finished), "a dismissal and Finished must go together")
	case h.end.Reason == cause.AgentCrashed:
		h.violate(h.crashes != h.limits.MaxRestarts+1, "the restarts were not used up")
	default:
		h.violate(h.connected, "a connected agent was ended")
		h.violate(h.lastFailure < h.waitingSince || h.now-h.lastFailure > 2*time.Second, "the verdict rests on no fresh failure of Java's")
		h.violate(!h.limitPassed(), "the agent was ended within its limits")
	}
}

// limitPassed reports whether the world had used up any limit at Java's last
// failure. A spell too short to be seen may count as its neighbours' kind.
func (h *history) limitPassed() bool {
	const unseen = 13 * time.Second
	var up, outage time.Duration
	refusedSince := h.waitingSince
	for i, s := range h.spells {
		until := time.Duration(1 << 62)
		if i+1 < len(h.spells) {
			until = h.spells[i+1].from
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

// run returns how the history ended: with a reason, or "connected".
func (h *history) run() string {
	last := h.spells[len(h.spells)-1]
	// By then every limit has passed since the world last changed, and Java has had its trial.
	horizon := max(last.from, 10*time.Minute) + h.limits.Connect + h.limits.Outage + h.limits.Reconnect + 3*time.Minute
	for h.ends == 0 && h.violation == "" {
		next := scheduled{at: horizon}
		if deadline, timed := h.machine.Deadline(); timed && deadline.Sub(epoch) < horizon {
			next = scheduled{deadline.Sub(epoch), func() { h.send(verdict.Event{Kind: verdict.Tick}) }}
		}
		if len(h.queue) > 0 && h.queue[0].at <= next.at {
			next, h.queue = h.queue[0], h.queue[1:]
		}
		h.now, h.steps = max(h.now, next.at), h.steps+1
		h.violate(h.steps > 100_000, "the machine spins")
		switch {
		case h.now >= h.signalAt:
			h.violate(h.machine.Finished() != h.dismissed, "a signal would get the wrong reason")
			return "signalled"
		case next.run == nil:
			h.violate(!h.connected, "an agent that cannot connect was not ended, or one that can did not")
			return "connected"
		}
		next.run()
	}
	// What is still under way at the verdict must not bring a second one.
	for _, late := range slices.Clone(h.queue) {
		h.now = late.at
		late.run()
	}
	return string(cmp.Or(h.end.Reason, "violation"))
}

func TestSimulation(t *testing.T) {
	t.Parallel()
	outcomes := map[string]int{}
	for seed := range *histories {
		h := newHistory(seed)
		outcomes[h.run()]++
		if h.violation != "" {
			t.Fatalf("seed %d, %s\nverdict %v\nlimits %+v, old %t, wrong preflight %t\nspells %v", seed, h.violation, h.end, h.limits, h.old, h.wrongPreflight, h.spells)
		}
	}
	t.Log("measured:", *histories, "histories:", outcomes)
	for _, outcome := range []string{"connected", "signalled", "Finished", "AgentCrashed", "Unreachable", "HostNotFound", "UnknownAgent", "AlreadyConnected"} {
		if outcomes[outcome] == 0 {
			t.Errorf("no history ended as %s", outcome)
		}
	}
}
