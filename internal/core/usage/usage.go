// Package usage follows what the launcher's own container uses, and raises its incidents.
// It only observes, and decides nothing about the agent.
package usage

import (
	"fmt"
	"math"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

const (
	sampleInterval = time.Second
	// quickInterval is for a container that is near its memory limit.
	quickInterval = 250 * time.Millisecond
	// repeatInterval is the least time between two log records of an incident that goes on.
	repeatInterval = 10 * time.Second
)

// Machine samples the container at intervals.
type Machine struct {
	out       *effect.Queue
	incidents *report.Collector
	// next is not set while a sample is being taken.
	next timer.Timer
	// wantsLast is set once the summary needs a sample, and hasLast once that has come.
	wantsLast, hasLast bool

	// These are nil until there is a sample. atLastKill is the first one until there is an OOM kill.
	first, atLastKill, last *event.Sampled
	memory                  memoryWatch
	forksLoggedAt           time.Time
	volumeFull              bool
}

// New returns a machine whose first sample is due at once.
func New(now time.Time, out *effect.Queue, incidents *report.Collector) *Machine {
	return &Machine{
		out:       out,
		incidents: incidents,
		next:      timer.At(now),
		memory:    memoryWatch{out: out, incidents: incidents, level: low},
	}
}

// Describe fills in the figures of a record.
func (m *Machine) Describe(r *record.Record) {
	if m.last == nil {
		return
	}
	r.MemoryLimit = m.last.MemoryLimit
	r.Workspace = m.last.Workspace
	r.Usage = m.memory.usage
	if cpu := m.last.CPU; cpu != nil {
		r.Usage.CPUSeconds = new(math.Round(cpu.Time.Seconds()*10) / 10)
		r.Usage.CPULimit = cpu.Limit
		if cpu.Limit > 0 && cpu.Periods > 0 {
			r.Usage.CPUThrottled = new(math.Round(float64(cpu.Throttled)/float64(cpu.Periods)*100) / 100)
		}
	}
}

// OOMKills returns how many processes the kernel has killed since the start, or nil if that is not known.
func (m *Machine) OOMKills() *int64 {
	if m.last == nil || m.last.OOMKills == nil {
		return nil
	}
	return new(increase(m.first.OOMKills, m.last.OOMKills))
}

// increase returns by how much a counter has grown, or 0 if that is not known.
func increase(before, after *int64) int64 {
	if before == nil || after == nil {
		return 0
	}
	return *after - *before
}

// OnSampled takes a sample.
func (m *Machine) OnSampled(now time.Time, e event.Sampled) {
	if m.first == nil {
		m.first = &e
		m.atLastKill = &e
		m.last = &e
	}
	if kills := increase(m.last.OOMKills, e.OOMKills); kills > 0 {
		m.memory.onOOMKills(now, kills, e.MemoryLimit, describeShortage(*m.atLastKill, e))
		m.atLastKill = &e
	}
	if increase(m.last.RefusedForks, e.RefusedForks) > 0 {
		m.onRefusedForks(now, increase(m.first.RefusedForks, e.RefusedForks))
	}
	m.memory.onSample(now, e)
	m.checkVolume(now, e.Volume)
	m.last = &e

	switch {
	case m.wantsLast:
		m.hasLast = true
	case NearLimit(m.memory.usage.Memory, m.memory.limit):
		m.next = timer.At(now.Add(quickInterval))
	default:
		m.next = timer.At(now.Add(sampleInterval))
	}
}

// OnProcessesListed takes a list of the largest processes.
func (m *Machine) OnProcessesListed(now time.Time, e event.ProcessesListed) {
	m.memory.onListed(now, e.Largest)
}

func (m *Machine) onRefusedForks(now time.Time, total int64) {
	if now.Sub(m.forksLoggedAt) < repeatInterval {
		return
	}
	m.forksLoggedAt = now
	message := "%s has reached the limit on processes and threads, and the kernel has refused %d new ones"
	m.incidents.Raise(now, record.PidsLimit, fmt.Sprintf(message, report.Subject(m.incidents.Container), total))
}

func (m *Machine) checkVolume(now time.Time, volume *event.Volume) {
	if volume == nil {
		return
	}
	if volume.Full() && !m.volumeFull {
		m.incidents.Raise(now, record.DiskFull, DescribeFull(*volume))
	}
	m.volumeFull = volume.Full()
}

// DescribeFull says what a full volume lacks.
func DescribeFull(volume event.Volume) string {
	if volume.NoInodes {
		return fmt.Sprintf("the volume of %s has no inodes left, so no file can be made there", volume.Dir)
	}
	free := report.Size(volume.Free)
	size := report.Size(volume.Size)
	return fmt.Sprintf("the volume of %s is full: %s of its %s is left", volume.Dir, free, size)
}

// SampleLast asks for the last sample. One that is under way will do.
func (m *Machine) SampleLast() {
	if m.next.IsSet() {
		m.out.Add(effect.Sample{})
	}
	m.wantsLast = true
	m.next = timer.Never()
}

// Finished reports whether the last sample has come.
func (m *Machine) Finished() bool {
	return m.hasLast
}

// Deadline returns when Step is next needed.
func (m *Machine) Deadline() timer.Timer {
	return m.next
}

// Step takes a sample if one is due.
func (m *Machine) Step(now time.Time) {
	if m.next.Due(now) {
		m.next = timer.Never()
		m.out.Add(effect.Sample{})
	}
}
