// Package report puts the records of a pod's launchers together: what each container used, and what went wrong.
//
// It only observes. Nothing here ends anything, or changes a reason or an exit code.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// A build can write records too. These limits bound what is taken from one.
const (
	// MaxIncidents is the most that one launcher keeps.
	MaxIncidents = 12
	// MessageLimit is the length of an incident's message.
	MessageLimit = 500
	nameLimit    = 63
)

// Report is the pod's report. Its JSON names are part of the interface.
type Report struct {
	Containers []Container       `json:"containers"`
	Incidents  []record.Incident `json:"incidents"`
}

// Container is what one container has used. A figure that is not known is left out.
type Container struct {
	Name         string   `json:"name,omitempty"`
	MemoryPeak   int64    `json:"memoryPeak,omitempty"`
	MemoryLimit  int64    `json:"memoryLimit,omitempty"`
	CPUSeconds   *float64 `json:"cpuSeconds,omitempty"`
	CPULimit     float64  `json:"cpuLimit,omitempty"`
	CPUThrottled *float64 `json:"cpuThrottled,omitempty"`
}

// key is the same for all incidents of one kind in one container.
func key(i record.Incident) string {
	return string(i.Kind) + "/" + i.Container
}

// Of makes the report from the launchers' records, which are given from the oldest to the latest.
func Of(records []record.Record) Report {
	return Report{Containers: containersOf(records), Incidents: incidentsOf(records)}
}

func containersOf(records []record.Record) []Container {
	containers := []Container{}
	for _, r := range records {
		c := Container{
			Name:         text.Line(r.Container, nameLimit),
			MemoryPeak:   r.Usage.MemoryPeak,
			MemoryLimit:  r.MemoryLimit,
			CPUSeconds:   r.Usage.CPUSeconds,
			CPULimit:     r.Usage.CPULimit,
			CPUThrottled: r.Usage.CPUThrottled,
		}
		earlier := slices.IndexFunc(containers, func(other Container) bool { return other.Name == c.Name })
		switch {
		case c == Container{}:
		case earlier >= 0 && c.Name != "":
			containers[earlier] = afterRestart(containers[earlier], c)
		default:
			containers = append(containers, c)
		}
	}
	slices.SortStableFunc(containers, func(a, b Container) int { return cmp.Compare(a.Name, b.Name) })
	return containers
}

// afterRestart adds up two runs of one container.
func afterRestart(before, after Container) Container {
	after.MemoryPeak = max(before.MemoryPeak, after.MemoryPeak)
	if before.CPUSeconds != nil && after.CPUSeconds != nil {
		after.CPUSeconds = new(*before.CPUSeconds + *after.CPUSeconds)
	}
	return after
}

// incidentsOf returns one incident for each kind and container, in the order in which they first happened.
// It leaves out their times.
func incidentsOf(records []record.Record) []record.Incident {
	var all []record.Incident
	for _, r := range records {
		all = append(all, r.Incidents[:min(len(r.Incidents), MaxIncidents)]...)
	}
	slices.SortStableFunc(all, func(a, b record.Incident) int { return a.Since.Compare(b.Since) })

	incidents := []record.Incident{}
	seen := map[string]bool{}
	for _, stored := range all {
		incident := record.Incident{
			Kind:      record.IncidentKind(text.Line(string(stored.Kind), nameLimit)),
			Container: text.Line(stored.Container, nameLimit),
			Message:   text.Line(stored.Message, MessageLimit),
		}
		if incident.Kind != "" && !seen[key(incident)] {
			seen[key(incident)] = true
			incidents = append(incidents, incident)
		}
	}
	return incidents
}

// String describes a container in one line.
func (c Container) String() string {
	var figures []string
	switch {
	case c.MemoryPeak > 0 && c.MemoryLimit > 0:
		figures = append(figures, fmt.Sprintf("memory peak %s of %s", Size(c.MemoryPeak), Size(c.MemoryLimit)))
	case c.MemoryPeak > 0:
		figures = append(figures, "memory peak "+Size(c.MemoryPeak))
	case c.MemoryLimit > 0:
		figures = append(figures, "memory limit "+Size(c.MemoryLimit))
	}
	if c.CPUSeconds != nil {
		figures = append(figures, fmt.Sprintf("CPU time %.1fs", *c.CPUSeconds))
	}
	if c.CPUThrottled != nil {
		figures = append(figures, fmt.Sprintf("throttled in %.0f%% of its periods", *c.CPUThrottled*100))
	}
	return cmp.Or(c.Name, "(unnamed)") + ": " + cmp.Or(strings.Join(figures, ", "), "no figures")
}
