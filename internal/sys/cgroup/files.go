package cgroup

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// files are the control files of one container.
//
// They stay open. That makes a reading cheap. And on cgroup v2, both Nest and the dind wrapper later move this process
// to a cgroup below the container's.
type files struct {
	memoryIsV2 bool
	// memoryDir is nil if it cannot be opened.
	memoryDir *os.Root

	memoryLimit, memoryUsage, memoryStat, memoryEvents *file
	cpuStat, cpuMax, cpuUsage, cpuQuota, cpuPeriod     *file
	memoryLocalEvents, memoryPeak                      *file
	pidsEvents                                         *file
}

var ownFiles = sync.OnceValue(func() *files { return openFiles(locator()) })

func openFiles(find func(controller string) (place, bool)) *files {
	f := &files{}
	if p, found := find("memory"); found {
		f.memoryIsV2 = p.unified
		f.memoryDir, _ = os.OpenRoot(p.dir)
		f.memoryLimit = p.open("memory.limit_in_bytes", "memory.max")
		f.memoryUsage = p.open("memory.usage_in_bytes", "memory.current")
		f.memoryStat = p.open("memory.stat", "memory.stat")
		f.memoryEvents = p.open("memory.oom_control", "memory.events")
		f.memoryLocalEvents = p.open("", "memory.events.local")
		f.memoryPeak = p.open("", "memory.peak")
	}
	if p, found := find("cpu"); found {
		f.cpuStat = p.open("cpu.stat", "cpu.stat")
		f.cpuMax = p.open("", "cpu.max")
		f.cpuQuota = p.open("cpu.cfs_quota_us", "")
		f.cpuPeriod = p.open("cpu.cfs_period_us", "")
	}
	if p, found := find("cpuacct"); found {
		f.cpuUsage = p.open("cpuacct.usage", "")
	}
	if p, found := find("pids"); found {
		f.pidsEvents = p.open("pids.events", "pids.events")
	}
	return f
}

// file is an open control file. One that does not exist is nil.
type file struct {
	fd int
}

// open opens a file by its name in cgroup v1 or in v2. It has no name in a version that lacks it.
func (p place) open(v1, v2 string) *file {
	name := v1
	if p.unified {
		name = v2
	}
	if name == "" {
		return nil
	}
	fd, err := unix.Open(filepath.Join(p.dir, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return &file{fd: fd}
}

// content is what a control file holds.
type content string

// read returns nothing for a file that does not exist, or cannot be read.
func (f *file) read() content {
	if f == nil {
		return ""
	}
	var buffer [8 << 10]byte
	n, _ := unix.Pread(f.fd, buffer[:], 0)
	return content(buffer[:max(n, 0)])
}

// find returns the number after a key at the start of a line, or nil if there is none.
func (c content) find(key string) *int64 {
	for line := range strings.Lines(string(c)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			if n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err == nil {
				return &n
			}
		}
	}
	return nil
}

// number is find, with 0 for none. That is also what the word "max" gives.
func (c content) number(key string) int64 {
	if n := c.find(key); n != nil {
		return *n
	}
	return 0
}

// EachProcess calls visit for each process in the container's cgroup and in those below it.
// Unlike /proc, that leaves out the other containers of a pod that shares its process namespace.
func EachProcess(visit func(pid int)) {
	dir := ownFiles().memoryDir
	if dir == nil {
		return
	}
	_ = fs.WalkDir(dir.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "cgroup.procs" {
			return nil //nolint:nilerr // a cgroup that goes away during the walk is skipped
		}
		procs, _ := dir.ReadFile(path)
		for line := range bytes.FieldsSeq(procs) {
			// A process of another PID namespace is listed as 0.
			if pid, _ := strconv.Atoi(string(line)); pid > 0 {
				visit(pid)
			}
		}
		return nil
	})
}
