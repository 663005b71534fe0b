// Package proc reads processes and mounts from /proc.
package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// Process is one entry of /proc.
type Process struct {
	PID, Parent int
	Name        string
	// Dead is set for a zombie with no thread left.
	Dead bool
}

// Ours reports whether /proc belongs to this process's PID namespace. If not,
// its numbers mean other processes to kill(2).
func Ours() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
}

// Find returns one process.
func Find(pid int) (Process, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name is in parentheses, and may hold more of them.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if err != nil || open < 0 || end < open {
		return Process{}, false
	}
	const state, ppid, threads = 0, 1, 17
	fields := strings.Fields(string(stat[end+1:]))
	if len(fields) <= threads {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[ppid])
	dead := (fields[state] == "Z" || fields[state] == "X") && fields[threads] == "1"
	return Process{PID: pid, Parent: parent, Name: string(stat[open+1 : end]), Dead: dead}, err == nil
}

// All returns every process.
func All() []Process {
	entries, _ := os.ReadDir("/proc") // what was listed before an error is still true
	var all []Process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := Find(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// Descendants returns the processes below root, nearest first.
func Descendants(root int) []Process {
	children := map[int][]Process{}
	for _, p := range All() {
		children[p.Parent] = append(children[p.Parent], p)
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// Mount is one line of mountinfo.
type Mount struct {
	// Root is the directory of the file system that appears at Point.
	Root, Point string
	Type        string
	Options     []string
}

// Mounts returns this process's mounts, or none without /proc.
func Mounts() []Mount {
	info, _ := os.ReadFile("/proc/self/mountinfo")
	return ParseMounts(string(info))
}

// ParseMounts reads the format of /proc/self/mountinfo.
func ParseMounts(info string) []Mount {
	var mounts []Mount
	for line := range strings.Lines(info) {
		before, after, _ := strings.Cut(line, " - ")
		place, source := strings.Fields(before), strings.Fields(after)
		if len(place) >= 5 && len(source) >= 2 {
			mounts = append(mounts, Mount{
				Root: place[3], Point: place[4], Type: source[0], Options: strings.Split(source[len(source)-1], ","),
			})
		}
	}
	return mounts
}
