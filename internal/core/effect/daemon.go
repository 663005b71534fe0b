package effect

import "github.com/jnlp-launcher/jnlp-launcher/internal/core/event"

// InspectDaemon has the result event.DaemonInspected.
type InspectDaemon struct{}

// ListCgroups has the result event.CgroupsListed.
type ListCgroups struct{}

// RemoveCgroups removes those of the trees that still have no process. Its result is event.CgroupsRemoved.
type RemoveCgroups struct {
	Trees []event.CgroupTree
}

func (InspectDaemon) isEffect() {}
func (ListCgroups) isEffect()   {}
func (RemoveCgroups) isEffect() {}
