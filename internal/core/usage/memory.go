package usage

import (
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
)

const (
	// Above watchPercent of the limit the largest processes are listed. Above incidentPercent they are logged.
	watchPercent    = 80
	incidentPercent = 90

	// Listing takes at most a twentieth of the time, however many processes there are.
	listPauseFactor = 20
	// A list older than listLife may name a process that has long gone.
	listLife = 10 * time.Second
	mebibyte = 1 << 20
)

// level is how near a container is to its memory limit.
type level string

const (
	low  level = "low"
	high level = "high"
	// critical has passed incidentPercent, and waits for the list that its incident needs.
	critical level = "critical"
	reported level = "reported"
)

// memoryWatch follows the container's memory.
type memoryWatch struct {
	out       *effect.Queue
	incidents *report.Collector
	level     level
	usage     record.Usage
	limit     int64
	// percent is the share of the limit that is in use, without the file cache.
	percent int64

	listing bool
	// listAskedAt and listedAt are when the latest listing began and ended.
	listAskedAt, listedAt time.Time
	// loggedAt and loggedName are the time and the largest process of the latest incident.
	loggedAt   time.Time
	loggedName string
}

// NearLimit reports whether a container uses so much memory that it is watched closely. A limit of 0 is none.
func NearLimit(used, limit int64) bool {
	return limit > 0 && used > limit/100*watchPercent
}

func (w *memoryWatch) onSample(now time.Time, e event.Sampled) {
	if e.Memory == nil {
		return
	}
	w.limit = e.MemoryLimit
	w.usage.Memory = (e.Memory.WorkingSet + mebibyte/2) / mebibyte * mebibyte
	w.usage.MemoryPeak = max(w.usage.MemoryPeak, w.usage.Memory)
	if w.limit == 0 {
		return
	}

	percent := e.Memory.WithoutCache * 100 / w.limit
	switch {
	case percent < watchPercent && w.level != critical:
		w.level = low
		if now.Sub(w.listedAt) > listLife {
			w.usage.Largest = nil
		}
		return
	case percent >= incidentPercent && (w.level == low || w.level == high):
		w.level = critical
	case w.level == low:
		w.level = high
	}
	if w.level != critical || percent >= incidentPercent {
		w.percent = percent
	}

	pause := max(sampleInterval, listPauseFactor*w.listedAt.Sub(w.listAskedAt))
	if !w.listing && (w.level == critical || now.Sub(w.listedAt) >= pause) {
		w.listing = true
		w.listAskedAt = now
		w.out.Add(effect.ListProcesses{})
	}
}

func (w *memoryWatch) onListed(now time.Time, largest []record.Process) {
	w.listing = false
	w.listedAt = now
	// If the kernel has just killed the process that grew, the earlier list is the one that names it.
	if len(w.usage.Largest) == 0 || total(largest) >= total(w.usage.Largest)/2 || w.level == high {
		w.usage.Largest = largest
	}
	name := ""
	if len(w.usage.Largest) > 0 {
		name = w.usage.Largest[0].Name
	}

	// Memory that swings around the threshold is no news.
	isNews := name != w.loggedName || w.loggedAt.IsZero()
	isDue := w.level == critical && now.Sub(w.loggedAt) >= repeatInterval
	if w.level == critical {
		w.level = reported
	}
	if w.level != reported || w.percent < incidentPercent || !isNews && !isDue {
		return
	}
	w.loggedAt = now
	w.loggedName = name
	message := fmt.Sprintf("%s is at %d%% of its %s", w.subject(), w.percent, report.Size(w.limit))
	w.incidents.Raise(now, record.MemoryNearLimit, message+report.Largest("is", w.usage.Largest))
}

func total(processes []record.Process) int64 {
	var sum int64
	for _, p := range processes {
		sum += p.Memory
	}
	return sum
}

// describeShortage says what has run short between two samples, as the end of a sentence about the container.
//
// The kernel's counter for the container's own limit cannot clear that limit.
// A pod's limit is the sum of its containers'. So in a pod of one container, the pod's is reached first.
func describeShortage(before, after event.Sampled) string {
	limit := after.MemoryLimit
	switch {
	case increase(before.NestedOOMs, after.NestedOOMs) > 0:
		return ", where a nested container has reached its limit"
	case limit == 0:
		return ""
	case after.MemoryPeak != nil && !NearLimit(*after.MemoryPeak, limit):
		return ", which is below its own limit, so the pod or the node has run short"
	}
	return ", whose limit is " + report.Size(limit)
}

func (w *memoryWatch) onOOMKills(now time.Time, kills, limit int64, shortage string) {
	killed := "a process"
	if kills > 1 {
		killed = fmt.Sprintf("%d processes", kills)
	}
	message := fmt.Sprintf("the kernel has killed %s for lack of memory (OOM) in %s%s", killed, w.subject(), shortage)
	w.incidents.Raise(now, record.OOMKill, message+report.Largest("was", w.usage.Largest),
		effect.Number{Key: "oomKills", Value: kills},
		effect.Number{Key: "memoryLimit", Value: limit})
	// That process is gone, so it must not be blamed for the next kill.
	w.usage.Largest = nil
}

func (w *memoryWatch) subject() string {
	return report.Subject(w.incidents.Container)
}
