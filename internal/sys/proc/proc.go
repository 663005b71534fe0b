// Package proc asks the kernel about processes, mounts, sockets and routes.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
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

// read returns a file in a process's directory, or "" if the process is gone or the file is private.
func read(pid int, name string) string {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return string(content)
}

// Find returns one process.
func Find(pid int) (Process, bool) {
	stat := read(pid, "stat")
	// The name is in parentheses, and may hold more of them.
	open := strings.IndexByte(stat, '(')
	end := strings.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return Process{}, false
	}
	const state, ppid, sid, threads = 0, 1, 3, 17
	fields := strings.Fields(stat[end+1:])
	if len(fields) <= threads {
		return Process{}, false
	}
	parent, err := strconv.Atoi(fields[ppid])
	session, _ := strconv.Atoi(fields[sid])
	dead := (fields[state] == "Z" || fields[state] == "X") && fields[threads] == "1"
	name := strings.Clone(stat[open+1 : end]) // or each of thousands of processes would keep its whole line
	return Process{PID: pid, Parent: parent, Session: session, Name: name, Dead: dead}, err == nil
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
	return strings.Split(read(pid, "cmdline"), "\x00")
}

// Catches reports whether a process has a handler for a signal.
func Catches(pid int, signal syscall.Signal) bool {
	_, rest, _ := strings.Cut(read(pid, "status"), "\nSigCgt:")
	digits, _, _ := strings.Cut(rest, "\n")
	mask, _ := strconv.ParseUint(strings.TrimSpace(digits), 16, 64) // a process that is gone has none
	return mask&(1<<(signal-1)) != 0
}

// RunQueueWait returns how long the live threads of a process have waited for a processor, in all.
// It is 0 if the kernel does not count that.
func RunQueueWait(pid int) time.Duration {
	var total time.Duration
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // the pattern is valid
	for _, path := range threads {
		var ran, waited time.Duration
		content, _ := os.ReadFile(path)                  // the thread may have ended
		_, _ = fmt.Sscan(string(content), &ran, &waited) // it then adds nothing
		total += waited
	}
	return total
}
