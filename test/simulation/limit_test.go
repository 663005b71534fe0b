package simulation

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

// With the default settings an agent that never connects ends within 80 s, whatever is slow or hangs.
func TestTheConnectLimitHolds(t *testing.T) {
	t.Parallel()
	for seed := range *histories {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 1))}
		machine := supervise.New(epoch, supervise.Limits{Connect: time.Minute, Outage: 15 * time.Minute}, backoff.NewConstantBackOff(time.Second+w.upTo(time.Second)))
		found := []cause.Cause{{}, notFound}[w.IntN(2)]
		probe := []time.Duration{time.Millisecond, 5 * time.Second}[w.IntN(2)]
		if !found.Failed() {
			probe = w.upTo(time.Second)
		}
		attempt := []time.Duration{time.Millisecond, w.upTo(time.Minute), time.Hour}[w.IntN(3)]
		jvm, ended := 0, false
		var send func(supervise.Event)
		var try func(jvm int)
		logLater := func(d time.Duration, own int, e supervise.Event, then func()) {
			w.after(d, func() {
				if e.Kind = supervise.Logged; own == jvm {
					send(e)
					then()
				}
			})
		}
		try = func(own int) {
			logLater(attempt, own, supervise.Event{Log: agentlog.AttemptFailed, Cause: notFound}, func() {
				logLater(10*time.Second, own, supervise.Event{Log: agentlog.Attempting}, func() { try(own) })
			})
		}
		send = func(e supervise.Event) {
			for _, action := range machine.Handle(w.wall(), e) {
				switch action.Kind {
				case supervise.Probe, supervise.Diagnose:
					w.after(probe, func() { send(supervise.Event{Kind: supervise.Checked, ID: action.ID, Cause: found}) })
				case supervise.Start, supervise.Trial:
					own := jvm
					logLater(w.upTo(2*time.Second), own, supervise.Event{Log: agentlog.Readable}, func() { try(own) })
				case supervise.Stop:
					jvm++
					w.after(400*time.Millisecond, func() { send(supervise.Event{Kind: supervise.Exited}) })
				case supervise.End:
					ended = true
				}
			}
		}
		for !ended && w.now <= 80*time.Second {
			w.runNext(machine, send)
		}
		if w.now < time.Minute || w.now > 80*time.Second {
			t.Fatalf("seed %d: %s have passed, with probes of %s that find %q, and attempts of %s", seed, w.now, probe, found.Reason, attempt)
		}
	}
}
