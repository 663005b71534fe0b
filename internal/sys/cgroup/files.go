package cgroup

import (
	"bufio"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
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

var ownFiles = sync.OnceValue(func() *files {
	memberships, _ := os.ReadFile("/proc/self/cgroup") // without it, no cgroup is found
	mounts := proc.Mounts()
	return openFiles(func(controller string) (place, bool) {
		return locate(controller, string(memberships), mounts)
	})
})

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

// buffers keep a reading every second from making garbage.
var buffers = sync.Pool{New: func() any { return new([8 << 10]byte) }}

// read passes the file's content to use, which must not keep it. If there is none, use is not called.
func (f *file) read(use func(content)) {
	if f == nil {
		return
	}
	buffer := buffers.Get().(*[8 << 10]byte)
	defer buffers.Put(buffer)
	if n, err := unix.Pread(f.fd, buffer[:], 0); err == nil {
		use(buffer[:n])
	}
}

type content []byte

// number returns the number after a key at the start of a line.
func (c content) number(key string) (n int64, found bool) {
	for line := range bytes.Lines(c) {
		if value, ok := bytes.CutPrefix(line, []byte(key)); ok {
			n, err := strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}

// pair returns the two numbers of a file such as cpu.max. The word "max" gives 0.
func (c content) pair() (first, second int64) {
	before, after, _ := bytes.Cut(c, []byte(" "))
	first, _ = content(before).number("")
	second, _ = content(after).number("")
	return first, second
}

// EachProcess calls visit for each process in the container's cgroup and in those below it.
// Unlike /proc, that leaves out the other containers of a pod that shares its process namespace.
func EachProcess(visit func(pid int)) {
	dir := ownFiles().memoryDir
	if dir == nil {
		return
	}
	// A cgroup that goes away during the walk is skipped.
	_ = fs.WalkDir(dir.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "cgroup.procs" {
			eachLine(dir, path, visit)
		}
		return nil
	})
}

func eachLine(dir *os.Root, path string, visit func(pid int)) {
	procs, err := dir.Open(path)
	if err != nil {
		return
	}
	defer procs.Close()
	for lines := bufio.NewScanner(procs); lines.Scan(); {
		// A process of another PID namespace is listed as 0.
		if pid, _ := content(lines.Bytes()).number(""); pid > 0 {
			visit(int(pid))
		}
	}
}
