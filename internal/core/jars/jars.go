// Package jars decides when an agent's jars are copied from and to the cache that pods share.
//
// Nothing waits for this machine. If the shared volume hangs, it just gets no result, and asks for nothing more.
package jars

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// An agent fetches most jars in its first seconds, and a shutdown saves none.
// So the pause between two saves starts short, and grows with the agent's age.
const (
	shortestPause = time.Second
	longestPause  = time.Minute
	pausesPerAge  = 8
)

// Copying jars takes CPU time from a build's first step, which needs only about 20 MB of them.
// So only the most recently used ones are copied while Java starts, and the rest later.
const (
	bytesAtStart = 64 << 20
	restAfter    = 30 * time.Second
)

type state string

const (
	off            state = "off"
	waitingForJava state = "waiting for Java"
	copying        state = "copying"
	pausing        state = "pausing"
)

// Machine loads the shared cache in two parts, and saves to it from time to time.
type Machine struct {
	out       *effect.Queue
	state     state
	startedAt time.Time
	nextSave  timer.Timer
	saved     []string
	// askedForRest is set from the second load on.
	askedForRest bool
	// loggedProblem keeps a read-only cache from filling the log.
	loggedProblem bool
}

// New returns a machine. It does nothing unless there is a shared cache.
func New(out *effect.Queue, hasCache bool) *Machine {
	if !hasCache {
		return &Machine{state: off}
	}
	return &Machine{out: out, state: waitingForJava}
}

// Handle takes any event, and does what is due.
func (m *Machine) Handle(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.JVMStarted:
		if m.state == waitingForJava {
			m.state = copying
			m.startedAt = now
			m.out.Add(effect.LoadJars{Bytes: bytesAtStart})
		}
	case event.JarsLoaded:
		m.onLoaded(now, e)
	case event.JarsSaved:
		m.onSaved(now, e)
	}
	if !m.Deadline().Due(now) {
		return
	}
	m.state = copying
	if !m.askedForRest && now.Sub(m.startedAt) >= restAfter {
		m.askedForRest = true
		m.out.Add(effect.LoadJars{Bytes: math.MaxInt64})
		return
	}
	m.out.Add(effect.SaveJars{Skip: slices.Clone(m.saved)})
}

// Deadline returns when the machine next needs an event.
func (m *Machine) Deadline() timer.Timer {
	if m.state != pausing {
		return timer.Never()
	}
	return m.nextSave
}

func (m *Machine) onLoaded(now time.Time, e event.JarsLoaded) {
	if e.Problem != "" {
		m.state = off
		m.out.Log(effect.Warn, "not using LAUNCHER_JAR_CACHE: "+e.Problem)
		return
	}
	if e.Refused > 0 {
		m.out.Log(effect.Warn, fmt.Sprintf("refused %s in LAUNCHER_JAR_CACHE, for a wrong checksum",
			text.Count(e.Refused, "file")))
	}
	if e.Copied > 0 || !m.askedForRest {
		m.out.Log(effect.Info, fmt.Sprintf("copied %s (%dMi) from LAUNCHER_JAR_CACHE",
			text.Count(e.Copied, "jar"), e.Bytes>>20))
	}
	m.pause(now)
}

func (m *Machine) onSaved(now time.Time, e event.JarsSaved) {
	m.saved = append(m.saved, e.Names...)
	if e.Added > 0 {
		m.out.Log(effect.Info, fmt.Sprintf("added %s to LAUNCHER_JAR_CACHE", text.Count(e.Added, "jar")))
	}
	if e.Problem != "" && !m.loggedProblem {
		m.loggedProblem = true
		m.out.Log(effect.Info, "cannot add to LAUNCHER_JAR_CACHE: "+e.Problem)
	}
	m.pause(now)
}

func (m *Machine) pause(now time.Time) {
	pause := now.Sub(m.startedAt) / pausesPerAge
	m.state = pausing
	m.nextSave = timer.At(now.Add(min(max(pause, shortestPause), longestPause)))
}
