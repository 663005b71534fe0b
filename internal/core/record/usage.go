package record

import "time"

// Usage is what a container has used so far. A figure that is not known is 0 or nil.
// The figures are rounded, so that an idle launcher need not write its record again.
type Usage struct {
	// Memory and MemoryPeak are the working set in bytes: the latest, and the highest.
	Memory     int64 `json:"memory,omitempty"`
	MemoryPeak int64 `json:"memoryPeak,omitempty"`

	CPUSeconds *float64 `json:"cpuSeconds,omitempty"`
	// CPULimit is in cores.
	CPULimit float64 `json:"cpuLimit,omitempty"`
	// CPUThrottled is the share of the scheduler's periods in which the container reached that limit.
	CPUThrottled *float64 `json:"cpuThrottled,omitempty"`

	// Largest has the largest processes, while the container is near its memory limit.
	Largest []Process `json:"largest,omitempty"`
}

// Process is one of a container's processes.
type Process struct {
	// Name holds no argument, except for Java's main class or jar.
	Name   string `json:"name"`
	Memory int64  `json:"memory"`
}

// IncidentKind names what has happened.
type IncidentKind string

// The kinds. docs/reference/report.md describes them.
const (
	MemoryNearLimit      IncidentKind = "MemoryNearLimit"
	OOMKill              IncidentKind = "OOMKill"
	ContainerKilled      IncidentKind = "ContainerKilled"
	PidsLimit            IncidentKind = "PidsLimit"
	DiskFull             IncidentKind = "DiskFull"
	WorkspaceNotWritable IncidentKind = "WorkspaceNotWritable"
	MTUMismatch          IncidentKind = "MTUMismatch"
)

// Incident is something that may have harmed a build.
type Incident struct {
	Kind IncidentKind `json:"kind"`
	// Container is empty if the container's name is not known.
	Container string `json:"container,omitempty"`
	// Message tells of the latest time that it happened, and Since is the first.
	Message string    `json:"message"`
	Since   time.Time `json:"since,omitzero"`
}

// Workspace says how the agent will make the directories of a build.
type Workspace struct {
	UID   int `json:"uid"`
	GID   int `json:"gid"`
	Umask int `json:"umask"`
}
