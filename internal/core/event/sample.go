package event

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Sampled has the figures of the launcher's container. A part that cannot be read is nil.
type Sampled struct {
	// MemoryLimit is in bytes. It is 0 if there is none, or if it is not known.
	MemoryLimit int64
	Memory      *Memory
	CPU         *CPU
	// OOMKills and RefusedForks are the kernel's counters.
	OOMKills     *int64
	RefusedForks *int64
	// NestedOOMs counts how often the limit of a cgroup below the container's was reached. Only cgroup v2 tells that.
	NestedOOMs *int64
	// MemoryPeak is the kernel's own figure, with the file cache. Only cgroup v2 of Linux 5.19 or later has one.
	MemoryPeak *int64

	// Volume and Workspace describe the agent's work directory.
	Volume    *Volume
	Workspace *record.Workspace
	// HasBuild is set if a build has made its workspace there.
	HasBuild bool
}

// Memory is what a container uses, in bytes.
type Memory struct {
	// WorkingSet is the kubelet's figure. It includes the file cache that is in active use.
	WorkingSet int64
	// WithoutCache is what the kernel cannot take back.
	WithoutCache int64
}

// CPU is what a container has used since its start.
type CPU struct {
	Time time.Duration
	// Limit is in cores. Without a limit it is 0, and there are no periods.
	Limit              float64
	Periods, Throttled int64
}

// Volume is the file system that holds a directory. Sizes are in bytes.
type Volume struct {
	Dir        string
	Size, Free int64
	// NoInodes is set if the file system counts its inodes, and has none left.
	NoInodes bool
}

// Full reports whether a build's next file may not fit.
func (v Volume) Full() bool {
	return v.NoInodes || v.Free < v.Size/100 && v.Free < 100<<20
}

// ProcessesListed has the container's largest processes, the largest first.
type ProcessesListed struct {
	Largest []record.Process
}

func (Sampled) isEvent()         {}
func (ProcessesListed) isEvent() {}
