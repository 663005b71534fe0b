package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

const (
	// InitName is the name of a launcher that runs a container.
	// It lacks the word "launcher", which builds give to pkill.
	InitName = "jnlp-init"
	// SidecarWord follows the name in a sidecar's command line. An agent has only the name there.
	SidecarWord = "sidecar"
)

// MarkLauncher names this process so that others can tell it for a launcher,
// whatever its file is called and whoever they run as.
func MarkLauncher() {
	_ = os.WriteFile("/proc/self/comm", []byte(InitName), 0) // without /proc nobody looks
}

// IsLauncher reports whether a process is a launcher.
func (p Process) IsLauncher() bool {
	return p.Name == InitName
}

// IsJava reports whether a process is a JVM.
func (p Process) IsJava() bool {
	return p.Name == "java"
}

// InitIsLauncher reports whether a launcher is PID 1 here.
func InitIsLauncher() bool {
	first, _ := Find(1)
	return first.IsLauncher()
}

// Launched returns the processes that run under a launcher: the whole container
// if its PID 1 is one, and otherwise this process's descendants.
func Launched() []Process {
	switch {
	case !MatchesNamespace():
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
	return MatchesNamespace() && namespace != initialNamespace && first.Name != "pause" &&
		firstMount("1") == firstMount("self")
}

// AgentEnviron returns the environment of the launcher that runs an agent in this container, or nil.
func AgentEnviron() []string {
	pid, found := findLauncher("")
	environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	if !found || err != nil {
		return nil
	}
	return strings.Split(string(environ), "\x00")
}

// SidecarRunsHere reports whether a launcher runs this container as a sidecar.
func SidecarRunsHere() bool {
	_, found := findLauncher(SidecarWord)
	return found
}

// findLauncher returns another launcher of this container whose command line has a word after the name.
func findLauncher(word string) (pid int, found bool) {
	for _, p := range All() {
		if !p.IsLauncher() || p.PID == os.Getpid() || firstMount(strconv.Itoa(p.PID)) != firstMount("self") {
			continue
		}
		if args := Arguments(p.PID); len(args) > 1 && args[1] == word {
			return p.PID, true
		}
	}
	return 0, false
}

// firstMount tells mount namespaces apart. Unlike a namespace's link, any user may read it.
func firstMount(pid string) string {
	info, _ := os.ReadFile("/proc/" + pid + "/mountinfo")
	id, _, _ := strings.Cut(string(info), " ")
	return id
}
