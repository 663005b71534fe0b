package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// RunQueueWait returns how long the live threads of a process have waited for a processor, in all.
// It is 0 if the kernel does not count that.
func RunQueueWait(pid int) time.Duration {
	var total time.Duration
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // the pattern is valid
	for _, path := range threads {
		var ran, waited time.Duration
		content, _ := os.ReadFile(path)                  // the thread may have ended
		_, _ = fmt.Sscan(string(content), &ran, &waited) // it then adds nothing
		total += waited
	}
	return total
}
