package launcher

import (
	"cmp"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sampler"
)

func (s *services) sample(agent *spec.Agent) {
	workDir := ""
	if s.role == record.Agent {
		workDir = cmp.Or(agent.WorkDir.Value, s.env.Get("JENKINS_AGENT_WORKDIR"))
	}
	s.send(sampler.Sample(workDir))
}

func (s *services) listProcesses() {
	largest := sampler.Largest()
	for i := range largest {
		largest[i].Name = s.log.Clean(largest[i].Name)
	}
	s.send(event.ProcessesListed{Largest: largest})
}
