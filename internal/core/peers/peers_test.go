package peers

import (
	"reflect"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

func TestWhenAChangeIsWritten(t *testing.T) {
	for name, c := range map[string]struct {
		usage record.Usage
		after time.Duration
	}{
		"memory in use": {record.Usage{Memory: 1 << 20}, IdleInterval},
		"CPU time":      {record.Usage{CPUSeconds: new(1.5), CPUThrottled: new(0.5)}, IdleInterval},
		"a new peak":    {record.Usage{MemoryPeak: 1 << 20}, 0},
		"a process":     {record.Usage{Largest: []record.Process{{Name: "java"}}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			start := time.Unix(0, 0)
			out := &effect.Queue{}
			m := New(start, out, record.Agent, "a")
			m.Publish()
			m.Step(start, IdleInterval)
			m.OnSynced(start, event.StateSynced{Known: true, Saved: true})
			out.Flush()

			changed := record.Record{Usage: c.usage}
			m.Update(changed)
			if c.after > 0 {
				m.Step(start.Add(c.after-time.Millisecond), IdleInterval)
				if early := out.Flush(); len(early) > 0 {
					t.Fatalf("written too early: %+v", early)
				}
			}
			m.Step(start.Add(c.after), IdleInterval)
			want := []effect.Effect{effect.SyncState{Publish: true, Record: changed}}
			if got := out.Flush(); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}
