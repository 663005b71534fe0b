package launcher

import (
	"cmp"
	"os"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sampler"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

func (s *services) sample(agent *spec.Agent) {
	workDir := ""
	if s.role == record.Agent {
		workDir = cmp.Or(agent.WorkDir.Value, s.env.Get("JENKINS_AGENT_WORKDIR"))
	}
	s.send(sampler.Sample(workDir))
}

// cpuPeriod is the time for which the kubelet gives a container its share of the CPU.
const cpuPeriod = 100 * time.Millisecond

func (s *services) readCPUWait() {
	var read event.CPUWaitRead
	for _, p := range proc.Descendants(os.Getpid()) {
		read.Runnable += proc.RunQueueWait(p.PID)
	}
	if cpu := cgroup.Read().CPU; cpu != nil {
		read.Throttled = time.Duration(cpu.Throttled) * cpuPeriod
	}
	s.send(read)
}

func (s *services) listProcesses() {
	largest := sampler.Largest()
	for i := range largest {
		largest[i].Name = s.log.Clean(largest[i].Name)
	}
	s.send(event.ProcessesListed{Largest: largest})
}
