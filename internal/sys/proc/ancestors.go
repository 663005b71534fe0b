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

// statusField returns a value from /proc/PID/status, or "".
func statusField(pid int, name string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}
