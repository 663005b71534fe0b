// Package history lets the pods of one build learn how long they have been failing.
//
// It needs no permission but that to create Events. A failing pod posts one Event for each minute.
// The Event's name is made from the build, the pod template and the minute.
// A later pod asks for a dry run of creating such a name, which fails if the name exists.
//
// All its times are on the wall clock, which the pods share.
package history

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	// maxGap is how many minutes in a row may lack an Event, while Jenkins makes the next pod.
	// After a longer gap, what came before was another failure.
	maxGap = 2
	// eventLife is how long a cluster keeps an Event by default.
	eventLife = time.Hour
	// readLimit is how long the pod's ending waits for the API server.
	readLimit = 10 * time.Second
)

// kind is what an Event says of its minute. The kinds are read in this order, and the first that exists counts.
type kind int

const (
	// recovered means that a pod has got over its failure. What came before does not count.
	recovered kind = iota
	controllerDown
	otherFault
)

// mark is one Event.
type mark struct {
	minute time.Time
	kind   kind
}

// Earlier is how long a build's pods had been failing when this one began, at the least.
// A time is nil if no earlier pod has failed in that way.
type Earlier struct {
	Down, Other *time.Duration
}

// State is how far the machine has come.
type State string

// The states, in order.
const (
	// Quiet makes no request. A pod that connects in time stays in this state.
	Quiet   State = "quiet"
	Reading State = "reading"
	// Posting has read the earlier pods' Events, and goes on posting this pod's own.
	Posting State = "posting"
	// Recovered means that the pod works.
	Recovered State = "recovered"
)

// Machine is one pod's part in its build's history.
type Machine struct {
	out   *effect.Queue
	state State
	// prefix is the start of the Events' names.
	prefix string
	began  time.Time

	// observed has this pod's own minutes, of which the first few are posted.
	observed []mark
	posted   int
	message  string
	nextPost timer.Timer

	// asked is the Event that is being looked for.
	asked     mark
	gap       int
	minutes   map[kind]int
	readLimit timer.Timer
}

// New returns the machine for an agent that begins to connect now. buildURL is empty if it is not known.
func New(now time.Time, out *effect.Queue, agent, buildURL string) *Machine {
	// The Kubernetes plugin adds a random last part to the name of the pod template.
	template := agent[:max(strings.LastIndex(agent, "-"), 0)]
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(template + "\n" + buildURL)) // a hash takes every write
	return &Machine{
		out:     out,
		state:   Quiet,
		prefix:  fmt.Sprintf("jnlp-launcher.%016x", hash.Sum64()),
		began:   now,
		minutes: map[kind]int{},
	}
}

// State returns the state.
func (m *Machine) State() State {
	return m.state
}

func (m *Machine) name(of mark) string {
	return fmt.Sprintf("%s.%d.%d", m.prefix, of.minute.Unix()/60, of.kind)
}

// Failing notes that the pod cannot run a build at this time. failure is empty if no attempt has had an outcome yet.
func (m *Machine) Failing(now time.Time, failure cause.Cause) {
	observed := mark{minute: now.Truncate(time.Minute), kind: otherFault}
	if failure.Outage {
		observed.kind = controllerDown
	}
	// A minute has two kinds at most.
	latest := m.observed[max(len(m.observed)-2, 0):]
	if !slices.ContainsFunc(latest, observed.same) {
		m.observed = append(m.observed, observed)
	}
	m.message = "the pod cannot run a build yet"
	if failure.Failed() {
		m.message += ": " + string(failure.Reason)
	}
}

func (a mark) same(b mark) bool {
	return a.minute.Equal(b.minute) && a.kind == b.kind
}

// Recover notes that the pod works. If it has told the others of a failure, it tells them of this too.
func (m *Machine) Recover(now time.Time) {
	if m.state == Reading || m.state == Posting {
		name := m.name(mark{minute: now.Truncate(time.Minute), kind: recovered})
		m.out.Add(effect.PostNamedEvent{Name: name, Reason: "AgentConnected", Message: "the pod can run a build now"})
	}
	m.state = Recovered
}

// Begin posts this pod's minutes, and reads those of the earlier pods.
func (m *Machine) Begin(now time.Time) {
	m.state = Reading
	m.readLimit = timer.At(now.Add(readLimit))
	m.post(now)
	m.ask(mark{minute: now.Truncate(time.Minute), kind: recovered})
}

// post comes once a minute, counted from Begin. So a fleet does not post all at once, at each full minute.
func (m *Machine) post(now time.Time) {
	for _, own := range m.observed[m.posted:] {
		m.out.Add(effect.PostNamedEvent{Name: m.name(own), Reason: "AgentNotConnected", Message: m.message})
	}
	m.posted = len(m.observed)
	m.nextPost = timer.At(now.Add(time.Minute))
}

func (m *Machine) ask(next mark) {
	m.asked = next
	m.out.Add(effect.CheckEventName{Name: m.name(next)})
}

// OnFound takes an answer, and walks on back in time until the failure's start.
func (m *Machine) OnFound(e event.NameChecked) {
	if m.state != Reading {
		return
	}
	// From its start on, this pod goes by its own clocks.
	ownMinute := !m.asked.minute.Before(m.began.Truncate(time.Minute))
	switch {
	case e.Err.Failed() || e.Exists && m.asked.kind == recovered:
		m.state = Posting
	case e.Exists:
		m.minutes[m.asked.kind]++
		m.gap = 0
		m.askAboutPreviousMinute()
	case ownMinute:
		m.askAboutPreviousMinute()
	case m.asked.kind != otherFault:
		m.ask(mark{minute: m.asked.minute, kind: m.asked.kind + 1})
	default:
		m.gap++
		m.askAboutPreviousMinute()
	}
}

func (m *Machine) askAboutPreviousMinute() {
	minute := m.asked.minute.Add(-time.Minute)
	if m.gap > maxGap || m.began.Sub(minute) > eventLife {
		m.state = Posting
		return
	}
	m.ask(mark{minute: minute, kind: recovered})
}

// Earlier returns what has been read. Without an answer from the API server, this pod counts as the first.
func (m *Machine) Earlier() Earlier {
	return Earlier{Down: m.lasted(controllerDown), Other: m.lasted(otherFault)}
}

func (m *Machine) lasted(k kind) *time.Duration {
	if m.minutes[k] == 0 {
		return nil
	}
	// The failure may have begun at the very end of its first minute.
	whole := time.Duration(m.minutes[k]-1) * time.Minute
	return new(whole + m.began.Sub(m.began.Truncate(time.Minute)))
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	switch m.state {
	case Reading:
		return m.readLimit
	case Posting:
		return m.nextPost
	default:
		return timer.Never()
	}
}

// Step does what is due.
func (m *Machine) Step(now time.Time) {
	if m.state == Reading && m.readLimit.Due(now) {
		m.state = Posting
	}
	if m.Deadline().Due(now) {
		m.post(now)
	}
}
