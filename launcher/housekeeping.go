package launcher

import (
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

const housekeepingInterval = 5 * time.Second

// keepHouse looks for OOM kills, and writes the state file again if a build has
// wiped it, for as long as the process lives.
func (l *launcher) keepHouse(join func() error) {
	l.checkMemory()
	for range time.Tick(housekeepingInterval) {
		l.checkMemory()
		_ = join() // the first attempt has told of any failure
	}
}

// memoryWatch counts the processes that the kernel has killed in this container.
type memoryWatch struct {
	mu          sync.Mutex
	first, last *cgroup.Memory
}

// checkMemory logs any new OOM kill. It returns the container's limit, and the kills since the first look.
func (l *launcher) checkMemory() cgroup.Memory {
	w := &l.memory
	w.mu.Lock()
	defer w.mu.Unlock()
	now := cgroup.ReadMemory()
	if w.first == nil {
		w.first, w.last = &now, &now
	}
	if kills := int(now.OOMKills - w.last.OOMKills); kills > 0 {
		l.log.Warn().Hint(explain.MemoryHint(now.Limit)).Str("pod", l.account.Pod().Name).Int("oomKills", kills).Int("memoryLimit", int(now.Limit)).
			Msgf("the kernel has killed %d of this container's processes for lack of memory (OOM)", kills)
	}
	w.last = &now
	return cgroup.Memory{Limit: now.Limit, OOMKills: now.OOMKills - w.first.OOMKills, Counted: now.Counted}
}
