package proc

import (
	"slices"
	"strings"
	"syscall"
)

// Catches reports whether a process has a handler for a signal.
func Catches(pid int, signal syscall.Signal) bool {
	return Process{PID: pid}.catches(signal)
}

// ExitsWithChild reports whether a process is a program that passes signals on, and exits when its child does.
func (p Process) ExitsWithChild() bool {
	names := []string{"docker-init", "podman-init", "dumb-init", "catatonit", "su", "sudo", "runuser"}
	return slices.Contains(names, p.Name) || strings.HasPrefix(p.Name, "tini")
}
