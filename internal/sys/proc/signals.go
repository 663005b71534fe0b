package proc

import (
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Catches reports whether a process has a handler for a signal.
func Catches(pid int, signal syscall.Signal) bool {
	mask, _ := strconv.ParseUint(statusField(pid, "SigCgt"), 16, 64) // a process that is gone has none
	return mask&(1<<(signal-1)) != 0
}

// ExitsWithChild reports whether a process is a program that passes signals on, and exits when its child does.
func (p Process) ExitsWithChild() bool {
	names := []string{"docker-init", "podman-init", "dumb-init", "catatonit", "su", "sudo", "runuser"}
	return slices.Contains(names, p.Name) || strings.HasPrefix(p.Name, "tini")
}
