package cgroup

import (
	"fmt"
	"math"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

// Memory is the container's memory limit and how often it has killed.
type Memory struct {
	// Limit is in bytes, and 0 if there is none or it cannot be read.
	Limit    int64
	OOMKills int64
	// Counted is false if OOMKills cannot be read.
	Counted bool
}

// ReadMemory returns what can be read of the memory cgroup that this process was in at the first call.
func ReadMemory() Memory {
	f := ownFiles()
	m := Memory{Limit: f.limit()}
	if kills := f.memoryEvents.read().find("oom_kill "); kills != nil {
		m.OOMKills = *kills
		m.Counted = true
	}
	return m
}

// Read returns all figures of the cgroups that this process was in at the first call.
func Read() event.Sampled {
	return ownFiles().sample()
}

func (f *files) limit() int64 {
	limit := f.memoryLimit.read().number("")
	if limit >= 1<<62 { // how cgroup v1 says "none"
		return 0
	}
	return limit
}

func (f *files) sample() event.Sampled {
	events := f.memoryEvents.read()
	sample := event.Sampled{
		MemoryLimit:  f.limit(),
		Memory:       f.memoryInUse(),
		CPU:          f.cpu(),
		OOMKills:     events.find("oom_kill "),
		MemoryPeak:   f.memoryPeak.read().find(""),
		RefusedForks: f.pidsEvents.read().find("max "),
	}
	// In this order, an OOM between the two readings is not taken for a nested one.
	all := events.find("oom ")
	own := f.memoryLocalEvents.read().find("oom ")
	if all != nil && own != nil {
		sample.NestedOOMs = new(*all - *own)
	}
	return sample
}

func (f *files) memoryInUse() *event.Memory {
	all := f.memoryUsage.read().find("")
	stat := f.memoryStat.read()
	anonKey := "total_rss "
	prefix := "total_"
	if f.memoryIsV2 {
		anonKey = "anon "
		prefix = ""
	}
	anon := stat.find(anonKey)
	if all == nil || anon == nil {
		return nil
	}
	return &event.Memory{
		WorkingSet:   max(*all-stat.number(prefix+"inactive_file "), 0),
		WithoutCache: *anon + stat.number(prefix+"shmem "),
	}
}

func (f *files) cpu() *event.CPU {
	stat := f.cpuStat.read()
	cpu := event.CPU{Periods: stat.number("nr_periods "), Throttled: stat.number("nr_throttled ")}
	if v1 := f.cpuUsage.read().find(""); v1 != nil {
		cpu.Time = time.Duration(*v1)
	} else if v2 := stat.find("usage_usec "); v2 != nil {
		cpu.Time = time.Duration(*v2) * time.Microsecond
	} else {
		return nil
	}
	// cgroup v2 has both numbers in one file.
	var quota, period float64
	limits := f.cpuMax.read() + f.cpuQuota.read() + f.cpuPeriod.read()
	if _, err := fmt.Sscan(string(limits), &quota, &period); err == nil && quota > 0 && period > 0 {
		cpu.Limit = math.Round(quota/period*1000) / 1000
	}
	return &cpu
}
