package policy

import (
	"slices"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// Process is one process of the container.
type Process struct {
	PID, Parent, Session int
	IsJava               bool
	IsLauncher           bool
	// ExitsWithChild is set for a program such as tini, and not for a shell.
	ExitsWithChild bool
}

// Position is where a launcher stands among the processes of its container.
type Position struct {
	PID int
	// The other fields are only needed if PID is not 1.

	// OwnContainer is set if PID 1 belongs to this container. With shareProcessNamespace or hostPID it does not.
	OwnContainer bool
	// InBuild is set if the launcher has the variables that Jenkins gives to a build's processes.
	InBuild   bool
	Processes []Process
}

// Wrapped reports whether another process may be the container's main one.
// With shareProcessNamespace the main process is not PID 1, but it has no parent in the pod either.
func (p Position) Wrapped() bool {
	startedByRuntime := func(process Process) bool { return process.PID == p.PID && process.Parent == 0 }
	return p.PID != 1 && !slices.ContainsFunc(p.Processes, startedByRuntime)
}

// ParentMayGoOn reports whether the container may outlive this launcher, as it does under a shell that has a loop.
func (p Position) ParentMayGoOn() bool {
	line := ancestors(p.PID, p.byPID())
	mayGoOn := func(ancestor Process) bool { return !ancestor.ExitsWithChild }
	return len(line) > 0 && slices.ContainsFunc(line[1:], mayGoOn)
}

func (p Position) byPID() map[int]Process {
	processes := map[int]Process{}
	for _, process := range p.Processes {
		processes[process.PID] = process
	}
	return processes
}

// NotEntrypoint says why a launcher is not its container's main process. It returns "" if it is.
// Such a launcher was started by a build or by kubectl exec, so its end must not be the pod's.
func NotEntrypoint(role record.Role, p Position, peers []record.Peer) string {
	if p.PID == 1 {
		return ""
	}
	processes := p.byPID()
	// In a shared PID namespace, the processes cannot show which is a container's main one.
	secondAgent := role == record.Agent && !p.OwnContainer && slices.ContainsFunc(peers, record.Peer.LiveAgent)
	if processes[1].IsLauncher || secondAgent {
		return "another launcher runs this pod"
	}
	if p.OwnContainer && (p.InBuild || !startedByInit(p.PID, processes)) {
		return "only a launcher that the container's entrypoint has started may end the pod"
	}
	return ""
}

// startedByInit reports whether PID 1 has started a process, by itself or through scripts.
// It has not if kubectl exec or a build has, even if that has since exited and left the process to PID 1.
func startedByInit(pid int, processes map[int]Process) bool {
	line := ancestors(pid, processes)
	// The ancestors of an exec end outside the container, not at PID 1.
	if len(line) == 0 || line[len(line)-1].PID != 1 {
		return false
	}
	if slices.ContainsFunc(line[1:], func(p Process) bool { return p.IsJava || p.IsLauncher }) {
		return false
	}
	// Each exec has a session of its own, which its orphans keep.
	session := line[0].Session
	leadsSession := func(p Process) bool { return p.PID == session }
	if session != processes[1].Session && !slices.ContainsFunc(line, leadsSession) {
		return false
	}
	// If an agent runs here already, its launcher is the main process.
	for _, p := range processes {
		if p.IsJava && slices.ContainsFunc(ancestors(p.PID, processes), func(a Process) bool { return a.IsLauncher }) {
			return false
		}
	}
	return true
}

// ancestors returns a process, its parent, and so on.
func ancestors(pid int, processes map[int]Process) []Process {
	var line []Process
	for len(line) < len(processes) {
		p, found := processes[pid]
		if !found {
			break
		}
		line = append(line, p)
		pid = p.Parent
	}
	return line
}
