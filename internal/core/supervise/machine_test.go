package supervise_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/history"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
)

// agent has a JVM that fails every 10 s. Preflight finds nothing.
type agent struct {
	fault   cause.Cause
	pod     supervise.PodKind
	earlier history.Earlier
	// throttledFor is how long the container is throttled all the time.
	throttledFor time.Duration
	// connectsFirst lets the JVM connect once, before the fault.
	connectsFirst bool
}

// run returns the machine, and when it has ended. The limits are the defaults, and that for reconnecting is 1 h.
func (a agent) run() (*supervise.Machine, time.Duration) {
	began := time.Unix(1e9, 0)
	out := &effect.Queue{}
	m := supervise.New(began, supervise.Config{
		Limits: supervise.Limits{
			Connect: time.Minute, Outage: 15 * time.Minute, Replace: 5 * time.Minute,
			Refusal: 30 * time.Second, RefusalConnected: 5 * time.Minute,
		},
		Options:  event.AgentOptions{Reconnect: time.Hour},
		Backoff:  backoff.NewConstantBackOff(time.Second),
		Out:      out,
		Failures: failures.NewReporter(out, time.Hour),
	})
	m.OnPodChecked(a.pod, a.earlier)

	var elapsed time.Duration
	for ; elapsed < 2*time.Hour; elapsed += time.Second {
		now := began.Add(elapsed)
		m.Step(now)
		a.answer(m, out, now, elapsed)
		if elapsed%(10*time.Second) == 0 {
			m.Handle(now, event.Logged{Kind: agentlog.AttemptFailed, Cause: a.fault})
			a.answer(m, out, now, elapsed)
		}
		if m.State() == supervise.Ended {
			break
		}
	}
	return m, elapsed
}

func (a agent) answer(m *supervise.Machine, out *effect.Queue, now time.Time, elapsed time.Duration) {
	for effects := out.Flush(); len(effects) > 0; effects = out.Flush() {
		for _, e := range effects {
			switch e := e.(type) {
			case effect.Preflight:
				m.Handle(now, event.Checked{ID: e.ID})
			case effect.Diagnose:
				m.Handle(now, event.Checked{ID: e.ID})
			case effect.ReadCPUWait:
				m.Handle(now, event.CPUWaitRead{Throttled: min(elapsed, a.throttledFor)})
			case effect.StartJVM:
				m.Handle(now, event.Logged{Kind: agentlog.Readable})
				if a.connectsFirst {
					m.Handle(now, event.Logged{Kind: agentlog.Connected})
					m.Handle(now, event.Logged{Kind: agentlog.Disconnected})
				}
			}
		}
	}
}

func TestHowAnAgentEnds(t *testing.T) {
	t.Parallel()
	const replaceable, undeletable = supervise.ReplaceablePod, supervise.UndeletablePod
	const replaced, failingFor = "replacing the pod", "pods have been failing for "
	certain := cause.Cause{Reason: cause.ListenerNotFound}
	secret := cause.Cause{Reason: cause.BadSecret}
	tunnel := cause.Cause{Reason: cause.Unreachable, Transient: true}
	down := cause.Cause{Reason: cause.Unreachable, Outage: true}
	other := func(d time.Duration) history.Earlier { return history.Earlier{Other: &d} }
	outage := func(d time.Duration) history.Earlier { return history.Earlier{Down: &d} }
	for name, c := range map[string]struct {
		agent
		after time.Duration
		says  string
	}{
		"a certain fault":           {agent{fault: certain, pod: replaceable}, time.Minute, "7 attempts"},
		"the same, if undeletable":  {agent{fault: certain, pod: undeletable}, time.Minute, "7 attempts"},
		"a refused secret":          {agent{fault: secret, pod: replaceable}, 30 * time.Second, "4 attempts"},
		"a pod that is not Jenkins": {agent{fault: tunnel}, time.Minute, "7 attempts"},

		"a fault that may pass":      {agent{fault: tunnel, pod: replaceable}, time.Minute, replaced},
		"after 3 min of other pods":  {agent{fault: tunnel, pod: replaceable, earlier: other(3 * time.Minute)}, time.Minute, replaced},
		"after 4 min of other pods":  {agent{fault: tunnel, pod: replaceable, earlier: other(4 * time.Minute)}, time.Minute, failingFor + "5 minutes"},
		"after other pods' outage":   {agent{fault: tunnel, pod: replaceable, earlier: outage(14 * time.Minute)}, time.Minute, replaced},
		"an undeletable pod":         {agent{fault: tunnel, pod: undeletable}, 5 * time.Minute, failingFor + "5 minutes"},
		"the same, after other pods": {agent{fault: tunnel, pod: undeletable, earlier: other(2 * time.Minute)}, 3 * time.Minute, failingFor + "5 minutes"},

		"an outage":                  {agent{fault: down, pod: replaceable}, 15 * time.Minute, replaced},
		"an outage after other pods": {agent{fault: down, pod: replaceable, earlier: outage(14 * time.Minute)}, time.Minute, failingFor + "15 minutes"},
		"an outage, if undeletable":  {agent{fault: down, pod: undeletable}, 15 * time.Minute, failingFor + "15 minutes"},

		"a starved JVM": {agent{fault: tunnel, pod: replaceable, throttledFor: 101 * time.Second}, 160 * time.Second, "short of CPU"},

		"a lost connection":        {agent{fault: tunnel, pod: replaceable, connectsFirst: true}, time.Hour, "361 attempts"},
		"a node that Jenkins lost": {agent{fault: secret, pod: replaceable, connectsFirst: true}, 5 * time.Minute, "31 attempts"},
	} {
		m, after := c.run()
		verdict, replaces := m.Verdict()
		message := verdict.Message
		wantReplaced := c.says == replaced || c.throttledFor > 0
		if after != c.after || !strings.Contains(message, c.says) || replaces != wantReplaced {
			t.Errorf("%s: after %s, replaces %t: %s", name, after, replaces, message)
		}
	}
}
