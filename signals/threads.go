package signals

import (
	"runtime"
	"sync"
)

const (
	// spareThreads covers the system calls that can block at once: both logs, the
	// state directory, /proc, and a few that a throttled CPU makes slow.
	spareThreads = 12
	// A pod may have many containers that only wait, under one limit on PIDs.
	// With the runtime's own threads, this makes seven, or eight on a busy node.
	spareThreadsForSleep = 4
)

// reserveThreads makes the threads that this process may need later. Go dies if
// it cannot make one, as when a build has taken every PID of the pod, and it keeps those that it has made.
func reserveThreads(role Role) {
	count := spareThreads
	if role == ForSleep {
		count = spareThreadsForSleep
	}
	var locked, released sync.WaitGroup
	locked.Add(count)
	for range count {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	// Other work would need further threads while these are locked.
	released.Wait()
}
