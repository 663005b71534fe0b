package launcher

import (
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

func (s *services) readCgroup() {
	memory := cgroup.ReadMemory()
	s.send(event.CgroupRead{MemoryLimit: memory.Limit, OOMKills: memory.OOMKills, Counted: memory.Counted})
}
