package cgroup

import (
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
	return ownFiles().memory()
}

// Read returns all figures of the cgroups that this process was in at the first call.
func Read() event.Sampled {
	return ownFiles().sample()
}

func (f *files) memory() Memory {
	var m Memory
	f.memoryLimit.read(func(c content) { m.Limit, _ = c.number("") })
	f.memoryEvents.read(func(c content) { m.OOMKills, m.Counted = c.number("oom_kill ") })
	if m.Limit >= 1<<62 { // how cgroup v1 says "none"
		m.Limit = 0
	}
	return m
}

func (f *files) sample() event.Sampled {
	memory := f.memory()
	sample := event.Sampled{MemoryLimit: memory.Limit, Memory: f.memoryInUse(), CPU: f.cpu()}
	if memory.Counted {
		sample.OOMKills = &memory.OOMKills
	}
	// In this order, an OOM between the two readings is not taken for a nested one.
	all := f.memoryEvents.number("oom ")
	own := f.memoryLocalEvents.number("oom ")
	if all != nil && own != nil {
		sample.NestedOOMs = new(*all - *own)
	}
	sample.MemoryPeak = f.memoryPeak.number("")
	sample.RefusedForks = f.pidsEvents.number("max ")
	return sample
}

// number returns the number after a key in a file, or nil if there is none.
func (f *file) number(key string) *int64 {
	var number *int64
	f.read(func(c content) {
		if n, found := c.number(key); found {
			number = &n
		}
	})
	return number
}

func (f *files) memoryInUse() *event.Memory {
	anonKey := "total_rss "
	sharedKey := "total_shmem "
	inactiveKey := "total_inactive_file "
	if f.memoryIsV2 {
		anonKey = "anon "
		sharedKey = "shmem "
		inactiveKey = "inactive_file "
	}
	var all, anon, shared, inactive int64
	var hasAll, hasStat bool
	f.memoryUsage.read(func(c content) { all, hasAll = c.number("") })
	f.memoryStat.read(func(c content) {
		anon, hasStat = c.number(anonKey)
		shared, _ = c.number(sharedKey)
		inactive, _ = c.number(inactiveKey)
	})
	if !hasAll || !hasStat {
		return nil
	}
	return &event.Memory{WorkingSet: max(all-inactive, 0), WithoutCache: anon + shared}
}

func (f *files) cpu() *event.CPU {
	var cpu event.CPU
	var used, quota, period int64
	var known bool
	f.cpuStat.read(func(c content) {
		used, known = c.number("usage_usec ")
		cpu.Time = time.Duration(used) * time.Microsecond
		cpu.Periods, _ = c.number("nr_periods ")
		cpu.Throttled, _ = c.number("nr_throttled ")
	})
	f.cpuMax.read(func(c content) { quota, period = c.pair() })

	// These three are cgroup v1's.
	f.cpuUsage.read(func(c content) {
		used, known = c.number("")
		cpu.Time = time.Duration(used)
	})
	f.cpuQuota.read(func(c content) { quota, _ = c.number("") })
	f.cpuPeriod.read(func(c content) { period, _ = c.number("") })

	if !known {
		return nil
	}
	if quota > 0 && period > 0 {
		cpu.Limit = math.Round(float64(quota)/float64(period)*1000) / 1000
	}
	return &cpu
}
