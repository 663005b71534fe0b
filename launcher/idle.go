package launcher

import (
	"runtime"
	"runtime/debug"
)

// idleGCPercent lets the heap grow to 1 MB before a collection. Go's default of 100 lets it grow to 4 MB.
const idleGCPercent = 25

// tuneForIdle makes the launcher cheap for the hours in which it only waits and takes samples.
func tuneForIdle() {
	// With a second processor, each sample would wake a second thread. That costs more than the sample does.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(idleGCPercent)
	debug.FreeOSMemory()
}
