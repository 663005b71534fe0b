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
	PID, Parent, Session int
	Name                 string
	// Dead is set for a zombie with no thread left.
	Dead bool
}

// MatchesNamespace reports whether /proc belongs to this process's PID namespace. If not,
// its numbers mean other processes to kill(2).
func MatchesNamespace() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
}

// Find returns one process.
func Find(pid int) (Process, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name is in parentheses, and may hold more of them.
	open := bytes.IndexByte(stat, '(')
	end := bytes.LastIndexByte(stat, ')')
	if err != nil || open < 0 || end < open {
		return Process{}, false
	}
	const state, ppid, sid, threads = 0, 1, 3, 17
	fields := strings.Fields(string(stat[end+1:]))
	if len(fields) <= threads {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[ppid])
	session, _ := strconv.Atoi(fields[sid])
	dead := (fields[state] == "Z" || fields[state] == "X") && fields[threads] == "1"
	return Process{PID: pid, Parent: parent, Session: session, Name: string(stat[open+1 : end]), Dead: dead}, err == nil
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

// Arguments returns a process's command line, and an empty word after it.
func Arguments(pid int) []string {
	command, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.Split(string(command), "\x00")
}
