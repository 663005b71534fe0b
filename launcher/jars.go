package launcher

import (
	"context"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jarcache"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
)

func (s *services) jarCaches(agent *spec.Agent) jarcache.Caches {
	return jarcache.Caches{Own: agent.JarCache(), Shared: s.settings.JarCache}
}

func (s *services) loadJars(ctx context.Context, e effect.LoadJars, agent *spec.Agent) {
	s.send(s.jarCaches(agent).Load(ctx, e.Bytes))
}

func (s *services) saveJars(ctx context.Context, e effect.SaveJars, agent *spec.Agent) {
	s.send(s.jarCaches(agent).Save(ctx, e.Skip))
}
