package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

const launcherName = "jnlp-launcher"

// MarkLauncher names this process so that others can tell it for a launcher,
// whatever its file is called and whoever they run as.
func MarkLauncher() {
	_ = os.WriteFile("/proc/self/comm", []byte(launcherName), 0) // without /proc nobody looks
}

// InitIsLauncher reports whether a launcher is PID 1 here.
func InitIsLauncher() bool {
	first, _ := Find(1)
	return first.Name == launcherName
}

// Launched returns the processes that run under a launcher: the whole container
// if its PID 1 is one, and otherwise this process's descendants.
func Launched() []Process {
	switch {
	case !ProcMatchesNamespace():
		return nil
	case InitIsLauncher():
		return All()
	}
	return Descendants(os.Getpid())
}

// OwnContainer reports whether PID 1 is the entrypoint of this process's own
// container. It is not under shareProcessNamespace or hostPID, or outside any container.
func OwnContainer() bool {
	const initialNamespace = "pid:[4026531836]" // the kernel's constant
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	first, _ := Find(1)
	return ProcMatchesNamespace() && namespace != initialNamespace && first.Name != "pause" && firstMount("1") == firstMount("self")
}

// StartedByInit reports whether PID 1 has started a process, by itself or
// through scripts. It has not if kubectl exec or a build has, even if that has
// since exited and left the process to PID 1.
func StartedByInit(pid int, all []Process) bool {
	byPID := map[int]Process{}
	for _, p := range all {
		byPID[p.PID] = p
	}
	// ancestors starts with the process itself. That of an exec ends outside the namespace, not at PID 1.
	ancestors := func(pid int) (line []Process) {
		for p, found := byPID[pid]; found && len(line) < len(all); p, found = byPID[p.Parent] {
			line = append(line, p)
		}
		return line
	}
	line := ancestors(pid)
	if len(line) == 0 || line[len(line)-1].PID != 1 || slices.ContainsFunc(line[1:], func(p Process) bool { return p.Name == "java" || p.Name == launcherName }) {
		return false
	}
	// Each exec has a session of its own, which its orphans keep.
	if session := line[0].Session; session != byPID[1].Session && !slices.ContainsFunc(line, func(p Process) bool { return p.PID == session }) {
		return false
	}
	// If an agent runs here already, its launcher is the main process.
	return !slices.ContainsFunc(all, func(p Process) bool {
		return p.Name == "java" && slices.ContainsFunc(ancestors(p.PID), func(a Process) bool { return a.Name == launcherName })
	})
}

// AgentEnviron returns the environment of the launcher that runs an agent in this container, or nil.
func AgentEnviron() []string {
	for _, p := range All() {
		if p.Name != launcherName || p.PID == os.Getpid() || firstMount(strconv.Itoa(p.PID)) != firstMount("self") {
			continue
		}
		environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", p.PID))
		if args := Arguments(p.PID); err == nil && len(args) > 1 && args[1] == "" { // an agent blanks its arguments
			return strings.Split(string(environ), "\x00")
		}
	}
	return nil
}

// firstMount tells mount namespaces apart. Unlike a namespace's link, any user may read it.
func firstMount(pid string) string {
	info, _ := os.ReadFile("/proc/" + pid + "/mountinfo")
	id, _, _ := strings.Cut(string(info), " ")
	return id
}
