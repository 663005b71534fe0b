package sampler

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	listLength = 3
	nameLimit  = 80
	// commandLineLimit has room for a long class path.
	commandLineLimit = 256 << 10
)

type sizedProcess struct {
	pid    int
	memory int64
}

// Largest returns the container's largest processes, the largest first.
// The container is short of memory when this is called. So it keeps nothing for any other process.
func Largest() []record.Process {
	largest := make([]sizedProcess, 0, listLength+1)
	buffer := make([]byte, 256)
	cgroup.EachProcess(func(pid int) {
		largest = append(largest, sizedProcess{pid: pid, memory: privateMemory(pid, buffer)})
		slices.SortStableFunc(largest, func(a, b sizedProcess) int { return cmp.Compare(b.memory, a.memory) })
		largest = largest[:min(len(largest), listLength)]
	})

	var processes []record.Process
	for _, p := range largest {
		if found, exists := proc.Find(p.pid); exists && p.memory >= 1<<20 {
			processes = append(processes, record.Process{Name: nameOf(found), Memory: p.memory})
		}
	}
	return processes
}

// privateMemory returns a process's resident bytes, without those of files. It is 0 for one that has gone.
func privateMemory(pid int, buffer []byte) int64 {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/statm", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	n, err := unix.Read(fd, buffer)
	if err != nil {
		return 0
	}
	// The file starts with three counts of pages: all, resident, and resident for files.
	var pages [3]int64
	rest := buffer[:n]
	for i := range pages {
		var field []byte
		field, rest, _ = bytes.Cut(rest, []byte(" "))
		pages[i], _ = strconv.ParseInt(string(field), 10, 64)
	}
	return (pages[1] - pages[2]) * int64(os.Getpagesize())
}

// nameOf names a process by its program, and Java also by its main class or jar. Other arguments may hold secrets.
func nameOf(p proc.Process) string {
	name := p.Name
	if name == "java" {
		if program := spec.JavaProgram(arguments(p.PID)); program != "" {
			name += " (" + program + ")"
		}
	}
	return text.Line(name, nameLimit)
}

// arguments returns a process's arguments, without the program, and without one that the limit has cut.
func arguments(pid int) []string {
	file, err := os.Open("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil {
		return nil
	}
	defer file.Close()
	var line strings.Builder
	_, _ = io.Copy(&line, io.LimitReader(file, commandLineLimit)) // what was read before an error is still true
	words := strings.Split(line.String(), "\x00")
	if len(words) < 2 {
		return nil
	}
	return words[1 : len(words)-1]
}
