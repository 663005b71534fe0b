package explain

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

const moreMemory = "raise resources.limits.memory of that container, which all its processes share, or lower -Xmx in JAVA_OPTS"

// Crash is for a JVM that exited with no reason in its log. memory counts the
// OOM kills since it started.
func Crash(code int, killedBy syscall.Signal, memory cgroup.Memory) cause.Cause {
	message, hint := fmt.Sprintf("the JVM exited with status %d", code), "its last lines are above; LAUNCHER_MAX_RESTARTS lets the launcher start it again"
	limit := MemoryHint(memory.Limit)
	switch {
	case killedBy == syscall.SIGKILL && memory.OOMKills > 0:
		message, hint = "the JVM was killed for lack of memory (OOM)", limit
	case killedBy == syscall.SIGKILL && memory.Limit > 0:
		message, hint = "the JVM was killed by SIGKILL", "if no build step did that, memory ran out: "+limit
	case killedBy != 0:
		message = "the JVM was killed by " + unix.SignalName(killedBy)
	}
	return cause.Cause{Reason: cause.AgentCrashed, Message: message, Hint: hint, Status: code}
}

// Vanished is for an agent container that died with its launcher. limit is its
// memory limit in bytes, or 0.
func Vanished(limit int64) cause.Cause {
	hint := "that is nearly always an OOM kill; " + moreMemory
	if limit > 0 {
		hint = fmt.Sprintf("that is nearly always an OOM kill, and its memory limit is %dMi; %s", limit>>20, moreMemory)
	}
	return cause.Cause{
		Reason: cause.AgentCrashed, Message: "the agent container was killed before its launcher could say why",
		Hint: hint, Status: 128 + int(syscall.SIGKILL),
	}
}

// MemoryHint is for a process that the kernel has killed for lack of memory. limit is the container's, or 0.
func MemoryHint(limit int64) string {
	if limit == 0 {
		return "the container has no memory limit, so the node ran short; raise resources.requests.memory"
	}
	return fmt.Sprintf("the container's memory limit is %dMi; %s", limit>>20, moreMemory)
}
