package cgroup

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Memory is the container's memory limit and how often it has killed.
type Memory struct {
	// Limit is in bytes, and 0 if there is none or it cannot be read.
	Limit    int64
	OOMKills int64
	// Counted is false if OOMKills cannot be read.
	Counted bool
}

// memoryFiles stay open, because on cgroup v2 both Nest and the dind wrapper move this process
// to a cgroup below the container's. A file that cannot be opened is nil, and reads as empty.
var memoryFiles = sync.OnceValues(func() (limit, events *os.File) {
	p, ok := own()
	if !ok {
		return nil, nil
	}
	limitName, eventsName := "memory.limit_in_bytes", "memory.oom_control"
	if p.unified {
		limitName, eventsName = "memory.max", "memory.events"
	}
	limit, _ = os.Open(filepath.Join(p.dir, limitName))
	events, _ = os.Open(filepath.Join(p.dir, eventsName))
	return limit, events
})

// ReadMemory returns what can be read of the memory cgroup that this process was in at the first call.
func ReadMemory() Memory {
	limit, events := memoryFiles()
	var m Memory
	m.Limit, _ = number(limit, "")
	m.OOMKills, m.Counted = number(events, "oom_kill ")
	if m.Limit >= 1<<62 { // how cgroup v1 says "none"
		m.Limit = 0
	}
	return m
}

// number returns the number after a key at the start of a line.
func number(file *os.File, key string) (n int64, found bool) {
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
	for line := range strings.Lines(string(data)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}
