package cause

import "fmt"

const moreMemory = "raise resources.limits.memory of that container, which all its processes share, " +
	"or lower -Xmx in JAVA_OPTS"

// Vanished is for an agent container that died with its launcher. limit is its memory limit in bytes, or 0.
func Vanished(limit int64) Cause {
	hint := "that is nearly always an OOM kill; " + moreMemory
	if limit > 0 {
		hint = fmt.Sprintf("that is nearly always an OOM kill, and its memory limit is %dMi; %s", limit>>20, moreMemory)
	}
	return Cause{
		Reason:  AgentCrashed,
		Message: "the agent container was killed before its launcher could say why",
		Hint:    hint,
		Status:  SIGKILL.ExitCode(),
	}
}

// MemoryHint is for a process that the kernel has killed for lack of memory. limit is the container's, or 0.
func MemoryHint(limit int64) string {
	if limit == 0 {
		return "the container has no memory limit, so the node ran short; raise resources.requests.memory"
	}
	return fmt.Sprintf("the container's memory limit is %dMi; %s", limit>>20, moreMemory)
}
