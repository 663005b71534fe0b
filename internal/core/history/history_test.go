package history_test

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/history"
)

// cluster has the names of the Events.
type cluster map[string]bool

// pod fails in one minute, or recovers in it. The minute is 'd' for down, 'o' for another fault, or 'r'.
func (c cluster) pod(now time.Time, agent, build string, minute rune) history.Earlier {
	out := &effect.Queue{}
	m := history.New(now, out, agent, build)
	m.Failing(now, cause.Cause{Reason: cause.Unreachable, Outage: minute == 'd'})
	m.Begin(now)
	if minute == 'r' {
		m.Recover(now)
	}
	for effects := out.Flush(); len(effects) > 0; effects = out.Flush() {
		for _, e := range effects {
			if post, ok := e.(effect.PostNamedEvent); ok {
				c[post.Name] = true
			}
			if find, ok := e.(effect.CheckEventName); ok {
				m.OnFound(event.NameChecked{Exists: c[find.Name]})
			}
		}
	}
	return m.Earlier()
}

func minutes(d *time.Duration) int {
	if d == nil {
		return -1
	}
	return int(d.Minutes())
}

func TestEarlierPods(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// past has a letter for each minute, and a dot where no pod has failed.
		past, agent, build string
		// These are in minutes. With -1, no earlier pod has failed.
		down, other int
	}{
		"the first pod":               {"", "job-abc-new", "1", -1, -1},
		"the first minute is partial": {"oooooo", "job-abc-new", "1", -1, 5},
		"a pod is slow to come":       {"ooo..ooo", "job-abc-new", "1", -1, 5},
		"two faults far apart":        {"oooo...oo", "job-abc-new", "1", -1, 1},
		"an outage in between":        {"ooodddddo", "job-abc-new", "1", 4, 3},
		"a pod has connected":         {"oooooroo", "job-abc-new", "1", -1, 1},
		"another build":               {"oooooo", "job-abc-new", "2", -1, -1},
		"another template":            {"oooooo", "job-xyz-new", "1", -1, -1},
	} {
		events := cluster{}
		now := time.Unix(6e8, 0)
		for _, minute := range c.past {
			if minute != '.' {
				events.pod(now, "job-abc-old", "1", minute)
			}
			now = now.Add(time.Minute)
		}
		earlier := events.pod(now, c.agent, c.build, 'o')
		if minutes(earlier.Down) != c.down || minutes(earlier.Other) != c.other {
			t.Errorf("%s: down for %d minutes, and otherwise failing for %d", name, minutes(earlier.Down), minutes(earlier.Other))
		}
	}
}
