package launcher

import "runtime/debug"

// idleGCPercent lets the heap grow to 600 kB before a collection. Go's default of 100 lets it grow to 4 MB.
const idleGCPercent = 15

// tuneForIdle makes the launcher cheap for the hours in which it only waits and takes samples.
func tuneForIdle() {
	debug.SetGCPercent(idleGCPercent)
	debug.FreeOSMemory()
}
