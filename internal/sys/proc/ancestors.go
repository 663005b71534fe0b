package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Ancestors returns this process's parent, its parent, and so on, as far as they are in this PID namespace.
func Ancestors() []Process {
	var line []Process
	if !MatchesNamespace() {
		return nil
	}
	for p, found := Find(os.Getppid()); found; p, found = Find(p.Parent) {
		line = append(line, p)
	}
	return line
}

// ShellThatDropsSIGTERM returns a shell between PID 1 and this process that has no trap for SIGTERM.
// PID 1 itself may be that shell.
func ShellThatDropsSIGTERM() (shell Process, found bool) {
	line := Ancestors()
	if len(line) == 0 || line[len(line)-1].PID != 1 || slices.ContainsFunc(line, Process.IsLauncher) {
		return Process{}, false
	}
	for _, p := range slices.Backward(line) {
		if p.isShell() && !Catches(p.PID, syscall.SIGTERM) {
			return p, true
		}
	}
	return Process{}, false
}

// isShell also looks at the program's file, because a shell that runs a script takes the script's name.
func (p Process) isShell() bool {
	shells := []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "busybox"}
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.PID)) // another user's cannot be read
	return slices.Contains(shells, p.Name) || slices.Contains(shells, filepath.Base(program))
}

// ExitsWithChild reports whether a process is a program that passes signals on, and exits when its child does.
func (p Process) ExitsWithChild() bool {
	names := []string{"docker-init", "podman-init", "dumb-init", "catatonit", "su", "sudo", "runuser"}
	return slices.Contains(names, p.Name) || strings.HasPrefix(p.Name, "tini")
}

// buildCookie is the variable that Jenkins gives to each process of a build, in a Pipeline and in a freestyle job.
const buildCookie = "JENKINS_SERVER_COOKIE"

// InBuild reports whether a Jenkins build has started this process, whose variables are env.
// A cookie that the container has had from its start is the pod template's or the image's.
func InBuild(env map[string]string) bool {
	if env[buildCookie] == "" {
		return false
	}
	first := firstOfContainer()
	if first == os.Getpid() {
		return false
	}
	return !slices.Contains(strings.Split(read(first, "environ"), "\x00"), buildCookie+"="+env[buildCookie])
}

// firstOfContainer returns the process that the runtime has started. With shareProcessNamespace that is not PID 1.
func firstOfContainer() int {
	line := Ancestors()
	switch {
	case OwnContainer():
		return 1
	case len(line) == 0:
		return os.Getpid()
	}
	return line[len(line)-1].PID
}
