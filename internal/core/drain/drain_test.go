package drain_test

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

var signalAt = time.Unix(1e9, 0)

func answer(status record.PodStatus) record.DeletionStatus {
	return record.DeletionStatus{Status: status, AskedAt: signalAt}
}

func terminating(left time.Duration) record.DeletionStatus {
	return record.DeletionStatus{Status: record.Terminating, AskedAt: signalAt, Deadline: signalAt.Add(left), Grace: left}
}

// The drain's limit is 10 min, and the shutdown's 25 s.
func TestWhenADrainEnds(t *testing.T) {
	t.Parallel()
	type answers = []record.DeletionStatus
	old := record.DeletionStatus{Status: record.NotTerminating, AskedAt: signalAt.Add(-time.Second)}
	for name, c := range map[string]struct {
		gracePeriod *time.Duration
		answers     answers
		want        time.Duration
	}{
		"nothing is known":                 {nil, nil, 10 * time.Minute},
		"the pod has more time":            {nil, answers{terminating(time.Hour)}, 10 * time.Minute},
		"the pod has less time":            {nil, answers{terminating(time.Minute)}, 35 * time.Second},
		"a deadline never moves back":      {nil, answers{terminating(time.Minute), terminating(time.Hour)}, 35 * time.Second},
		"a forced deletion":                {nil, answers{answer(record.Gone)}, 0},
		"a pod that is gone stays gone":    {nil, answers{answer(record.Gone), terminating(time.Hour)}, 0},
		"a failed probe":                   {nil, answers{answer(record.NotTerminating)}, 0},
		"an answer from before the signal": {nil, answers{old}, 10 * time.Minute},
		"an eviction tells no deadline":    {new(time.Minute), answers{answer(record.Exists)}, 35 * time.Second},
		"no answer, but a grace period":    {new(time.Minute), nil, 35 * time.Second},
		"the answer wins":                  {new(time.Minute), answers{terminating(2 * time.Minute)}, 95 * time.Second},
		"the first answer gets its time":   {new(10 * time.Second), nil, 1500 * time.Millisecond},
	} {
		m := drain.New(c.gracePeriod)
		m.OnSignal(signalAt)
		m.Begin(25 * time.Second)
		m.SetLimit(timer.At(signalAt.Add(10 * time.Minute)))
		for _, status := range c.answers {
			m.Record(signalAt, status)
		}
		if ends, why := m.Ends(); ends.Time().Sub(signalAt) != c.want {
			t.Errorf("%s: it ends after %s, because %s", name, ends.Time().Sub(signalAt), why)
		}
	}
}

func TestForWhichAgentASidecarWaits(t *testing.T) {
	t.Parallel()
	drains := record.Record{Link: record.Connected, DrainTimeout: time.Hour}
	for name, c := range map[string]struct {
		agent                 record.Record
		dead                  bool
		withCommand, forSleep bool
	}{
		"one that would drain":    {agent: drains, withCommand: true, forSleep: true},
		"one that does not drain": {agent: record.Record{Link: record.Connected}, forSleep: true},
		"one that is connecting":  {agent: record.Record{Link: record.Connecting, DrainTimeout: time.Hour}, forSleep: true},
		"one that is dismissed":   {agent: record.Record{Link: record.Connected, DrainTimeout: time.Hour, Dismissed: true}, forSleep: true},
		"one that shuts down":     {agent: record.Record{Link: record.Connected, DrainTimeout: time.Hour, Phase: record.Cleaning}},
		"one that is dead":        {agent: drains, dead: true},
	} {
		agent := record.Peer{Role: record.Agent, ID: "aa", Alive: !c.dead, Readable: true, Record: c.agent}
		for forSleep, want := range map[bool]bool{false: c.withCommand, true: c.forSleep} {
			m := drain.New(nil)
			m.OnSignal(signalAt)
			if got := drain.NewFollower(m, agent, forSleep).Follow(signalAt, []record.Peer{agent}); got != want {
				t.Errorf("%s: in place of sleep %t, it waits %t", name, forSleep, got)
			}
		}
	}
}

func TestWhichAnswersCount(t *testing.T) {
	t.Parallel()
	type answers = []record.PodStatus
	for name, c := range map[string]struct {
		answers answers
		want    record.PodStatus
	}{
		"one that lets the drain go on": {answers{record.Exists}, record.Exists},
		"one that would end it":         {answers{record.Gone}, ""},
		"the same twice":                {answers{record.Gone, record.Gone}, record.Gone},
		"two that differ":               {answers{record.Gone, record.NotTerminating}, ""},
	} {
		p := drain.NewPoller(&effect.Queue{})
		p.Poll(signalAt, record.Peer{Role: record.Agent}, nil)
		for _, status := range c.answers {
			p.OnAnswer(signalAt, event.DeletionStatusRead{Status: answer(status)})
		}
		if p.Status().Status != c.want {
			t.Errorf("%s: the status is %q", name, p.Status().Status)
		}
	}
}
