package explain

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

// Crash is for a JVM that exited with no reason in its log. memory counts the
// OOM kills since it started.
func Crash(code int, killedBy syscall.Signal, memory cgroup.Memory) cause.Cause {
	message := fmt.Sprintf("the JVM exited with status %d", code)
	hint := "its last lines are above; LAUNCHER_MAX_RESTARTS lets the launcher start it again"
	limit := cause.MemoryHint(memory.Limit)
	switch {
	case killedBy == syscall.SIGKILL && memory.OOMKills > 0:
		message = "the JVM was killed for lack of memory (OOM)"
		hint = limit
	case killedBy == syscall.SIGKILL && memory.Limit > 0:
		message = "the JVM was killed by SIGKILL"
		hint = "if no build step did that, memory ran out: " + limit
	case killedBy != 0:
		message = "the JVM was killed by " + unix.SignalName(killedBy)
	}
	return cause.Cause{Reason: cause.AgentCrashed, Message: message, Hint: hint, Status: code}
}
