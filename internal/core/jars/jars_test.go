package jars_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/jars"
)

// step is an event at a second, and the effects that it must have.
type step struct {
	second int
	event  event.Event
	want   string
}

func TestRules(t *testing.T) {
	t.Parallel()
	started := step{0, event.JVMStarted{}, "LoadJars{67108864}"}
	const loadRest = "LoadJars{9223372036854775807}"
	loaded := step{0, event.JarsLoaded{}, "Log"}
	for name, steps := range map[string][]step{
		"nothing happens before Java starts": {{100, event.Tick{}, ""}},
		"a second JVM loads nothing":         {started, loaded, {0, event.JVMStarted{}, ""}},
		"a load that hangs is the last":      {started, {1000, event.Tick{}, ""}},
		"a cache that is absent is left":     {started, {0, event.JarsLoaded{Problem: "gone"}, "Log"}, {9, event.Tick{}, ""}},
		"a save that hangs is the last":      {started, loaded, {1, event.Tick{}, "SaveJars{[]}"}, {999, event.Tick{}, ""}},
		"a jar is saved once, and a problem logged once": {
			started, loaded, {1, event.Tick{}, "SaveJars{[]}"},
			{1, event.JarsSaved{Names: []string{"a"}, Problem: "read-only"}, "Log"},
			{2, event.Tick{}, "SaveJars{[a]}"},
			{2, event.JarsSaved{Names: []string{"b"}, Problem: "read-only"}, ""},
			{3, event.Tick{}, "SaveJars{[a b]}"},
		},
		"the rest is loaded once, after half a minute": {
			started, loaded, {29, event.Tick{}, "SaveJars{[]}"}, {29, event.JarsSaved{}, ""},
			{33, event.Tick{}, loadRest}, {33, event.JarsLoaded{Copied: 1}, "Log"}, {38, event.Tick{}, "SaveJars{[]}"},
		},
		"an old agent saves once a minute": {
			started, loaded, {3600, event.Tick{}, loadRest}, {3600, event.JarsLoaded{}, ""},
			{3659, event.Tick{}, ""}, {3660, event.Tick{}, "SaveJars{[]}"},
		},
	} {
		out := &effect.Queue{}
		machine := jars.New(out, true)
		for i, s := range steps {
			machine.Handle(time.Unix(int64(s.second), 0), s.event)
			if got := describe(out.Flush()); got != s.want {
				t.Errorf("%s: step %d gives %q, not %q", name, i+1, got, s.want)
			}
		}
	}
}

func describe(effects []effect.Effect) string {
	var words []string
	for _, e := range effects {
		if _, isLog := e.(effect.Log); isLog {
			words = append(words, "Log")
		} else {
			words = append(words, strings.TrimPrefix(fmt.Sprintf("%T%v", e, e), "effect."))
		}
	}
	return strings.Join(words, " ")
}
