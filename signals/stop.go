package signals

import (
	"context"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const (
	// A process that an exec into the container started is not our child, so
	// its end can only be polled for.
	pollInterval = 5 * time.Millisecond
	// killWait bounds the wait for processes that the kernel cannot kill yet.
	killWait = 500 * time.Millisecond
)

// StopAll sends SIGTERM to every other process, waits for them, and sends
// SIGKILL when ctx ends. As PID 1 that means the whole PID namespace, and
// otherwise this process's descendants. It returns how many needed SIGKILL.
func (in *Init) StopAll(ctx context.Context) (killed int) {
	in.signalAll(syscall.SIGTERM)
	in.signalAll(syscall.SIGCONT) // a stopped process runs no trap
	for len(in.others()) > 0 {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			killed = len(in.others())
			for deadline := time.Now().Add(killWait); len(in.others()) > 0 && time.Now().Before(deadline); {
				in.signalAll(syscall.SIGKILL)
				time.Sleep(pollInterval)
			}
			return killed
		}
	}
	return 0
}

func (in *Init) signalAll(sig syscall.Signal) {
	targets := []int{-1}
	if os.Getpid() != 1 {
		targets = in.others()
	}
	for _, pid := range targets {
		_ = syscall.Kill(pid, sig) // it may be gone already
	}
}

// others lists the live processes that are ours to stop, and that we may signal.
func (in *Init) others() []int {
	if !proc.MatchesNamespace() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if os.Getpid() == 1 && syscall.Kill(-1, 0) == nil {
			return []int{-1}
		}
		return slices.Collect(maps.Keys(in.children))
	}
	self := os.Getpid()
	var found []proc.Process
	if self == 1 {
		found = proc.All()
	} else {
		found = proc.Descendants(self)
	}
	var pids []int
	for _, p := range found {
		if p.PID != self && !p.Dead && syscall.Kill(p.PID, 0) == nil {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
