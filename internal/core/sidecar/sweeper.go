package sidecar

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	listInterval = 20 * time.Second
	// abandonedAfter is how long a tree must have had no process.
	// A live daemon's tree is like that only for a moment, as its container starts or ends.
	abandonedAfter = time.Minute
)

// sweeper removes the cgroups that dead Docker daemons have left on the node.
type sweeper struct {
	out *effect.Queue
	// next is when step is due. It is not set during a listing or a removal.
	next timer.Timer
	// listedAt is when the latest listing began.
	listedAt time.Time
	// emptySince has the end of the first listing in each tree's unbroken series.
	emptySince map[event.CgroupTree]time.Time
	// abandoned has the trees for the next step to remove.
	abandoned []event.CgroupTree
	warned    bool
}

// step removes the abandoned trees, or else lists the empty ones.
func (s *sweeper) step(now time.Time, allowed bool) {
	s.next = timer.Never()
	switch {
	case !allowed:
		s.emptySince = nil
		s.next = timer.At(now.Add(listInterval))
	case len(s.abandoned) > 0:
		s.out.Add(effect.RemoveCgroups{Trees: s.abandoned})
	default:
		s.listedAt = now
		s.out.Add(effect.ListCgroups{})
	}
	s.abandoned = nil
}

func (s *sweeper) onListed(now time.Time, e event.CgroupsListed) {
	earlier := s.emptySince
	s.emptySince = map[event.CgroupTree]time.Time{}
	s.next = timer.At(now.Add(listInterval))
	for _, tree := range e.Empty {
		since := cmp.Or(earlier[tree], now)
		s.emptySince[tree] = since
		// A listing may be slow. So the time runs from the end of the first one to the start of the last.
		if s.listedAt.Sub(since) >= abandonedAfter {
			s.abandoned = append(s.abandoned, tree)
			s.next = timer.At(now)
		}
	}
}

func (s *sweeper) onRemoved(now time.Time, e event.CgroupsRemoved) {
	s.next = timer.At(now.Add(listInterval))
	if e.Cgroups > 0 {
		const message = "removed %s of %s that dead Docker daemons had left on the node"
		s.out.Add(effect.Log{
			Level:   effect.Info,
			Message: fmt.Sprintf(message, text.Count(e.Cgroups, "cgroup"), text.Count(e.Trees, "container")),
			Numbers: []effect.Number{
				{Key: "cgroups", Value: int64(e.Cgroups)},
				{Key: "containers", Value: int64(e.Trees)},
			},
		})
	}
	if e.Failure != "" && !s.warned {
		s.warned = true
		s.out.Add(effect.Log{
			Level:   effect.Warn,
			Message: "cannot remove a cgroup that a dead Docker daemon has left on the node: " + e.Failure,
			Hint:    "the build is not affected; LAUNCHER_KIND_CLEANUP=off ends these attempts",
		})
	}
}
