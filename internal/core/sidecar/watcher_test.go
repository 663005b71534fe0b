package sidecar_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/sidecar"
)

// watch is a Watcher with a state directory of agents. The last of them is the one that a story is about.
type watch struct {
	*sidecar.Watcher
	now     time.Time
	agents  []record.Peer
	hanging bool
	// asked is set while a reading waits for the volume.
	asked bool
}

func newWatch() *watch {
	w := &watch{now: time.Unix(1e9, 0)}
	out := &effect.Queue{}
	others := peers.New(w.now, out, record.Sidecar, "own")
	w.Watcher = sidecar.NewWatcher(w.now, sidecar.Config{
		DeleteDelay:  15 * time.Second,
		PodOwnsState: true,
		Situation: func() policy.Situation {
			choices := policy.Choices{SelfDelete: setting.DeleteAuto}
			return policy.Situation{Role: record.Sidecar, Effective: choices, Peers: others.View(), Tracker: w.Tracker()}
		},
		Out:    out,
		Peers:  others,
		Poster: failures.NewPoster(out),
	})
	return w
}

func (w *watch) pass(seconds int) {
	for range seconds {
		w.now = w.now.Add(time.Second)
		w.Peers.CheckForStall(w.now)
		w.Handle(w.now, event.Tick{})
		w.Peers.Step(w.now, time.Second)
		for _, e := range w.Out.Flush() {
			_, isReading := e.(effect.SyncState)
			w.asked = w.asked || isReading
		}
		if w.asked && !w.hanging {
			w.asked = false
			synced := event.StateSynced{Known: true, Saved: true, Peers: w.agents}
			w.Peers.OnSynced(w.now, synced)
			w.Handle(w.now, synced)
		}
		w.Step(w.now)
	}
}

func (w *watch) end(verdict cause.Reason) {
	agent := &w.agents[len(w.agents)-1]
	agent.Alive = false
	agent.Verdict.Reason = verdict
	w.Handle(w.now, event.AgentUnlocked{Agent: *agent})
}

// happen takes one word of a story.
func (w *watch) happen(word string) {
	switch word {
	case "starts":
		id := strings.Repeat(strconv.Itoa(len(w.agents)), 2)
		w.agents = append(w.agents, record.Peer{Role: record.Agent, ID: id, Alive: true, Readable: true})
	case "keeps-pods":
		w.agents[len(w.agents)-1].SelfDelete = setting.DeleteNever
	case "finishes":
		w.end(cause.Finished)
	case "fails":
		w.end(cause.BadSecret)
	case "vanishes":
		w.end("")
	case "cannot-be-opened":
		w.Handle(w.now, event.AgentUnlocked{Agent: record.Peer{Role: record.Agent, ID: w.agents[0].ID}})
	case "volume-hangs":
		w.hanging = true
	case "volume-answers":
		w.hanging = false
	}
	w.pass(4)
}

func TestWhenAPodHasFailed(t *testing.T) {
	t.Parallel()
	for story, want := range map[string]cause.Reason{
		"":                             "",
		"starts":                       "",
		"starts finishes":              "",
		"starts fails":                 cause.BadSecret,
		"starts vanishes":              cause.AgentCrashed,
		"starts keeps-pods fails":      "",
		"starts fails starts":          "",
		"starts fails starts finishes": "",
		"starts finishes starts fails": cause.BadSecret,

		"starts cannot-be-opened":                     "",
		"starts cannot-be-opened fails":               cause.BadSecret,
		"starts volume-hangs vanishes volume-answers": "",
		"starts volume-hangs volume-answers vanishes": cause.AgentCrashed,
	} {
		w := newWatch()
		for word := range strings.FieldsSeq(story) {
			w.happen(word)
		}
		if w.State() == sidecar.PodFailed {
			t.Errorf("%s: the pod has failed before the delay was over", story)
		}
		w.pass(20)
		if failed := w.State() == sidecar.PodFailed; failed != (want != "") || w.Failure().Reason != want {
			t.Errorf("%s: the state is %q, and the failure %q", story, w.State(), w.Failure().Reason)
		}
	}
}
