package policy

import "github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"

// MaySweep reports whether a sidecar may remove the cgroups that dead Docker daemons have left on the node.
func (s Situation) MaySweep() bool {
	return !s.NotEntrypoint && s.choices().KindCleanup != setting.KindOff
}
