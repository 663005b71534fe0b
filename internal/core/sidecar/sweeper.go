package sidecar

import (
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

type sweeperState string

const (
	sweeperOff     sweeperState = "off"
	sweeperPausing sweeperState = "pausing"
	sweeperListing sweeperState = "listing"
	// sweeperListed has a fresh list, by which the next step decides.
	sweeperListed   sweeperState = "listed"
	sweeperRemoving sweeperState = "removing"
)

// sweeper removes the cgroups that dead Docker daemons have left on the node.
type sweeper struct {
	out   *effect.Queue
	state sweeperState
	// nextList ends the state sweeperPausing. In the states after it, it is when the listing began.
	nextList time.Time
	// empty is the latest list. emptySince has the end of the first listing in each tree's unbroken series.
	empty      []event.CgroupTree
	emptySince map[event.CgroupTree]time.Time
	warned     bool
}

func (s *sweeper) pause(until time.Time) {
	s.state = sweeperPausing
	s.nextList = until
}

func (s *sweeper) onListed(now time.Time, e event.CgroupsListed) {
	since := make(map[event.CgroupTree]time.Time, len(e.Empty))
	for _, tree := range e.Empty {
		first, seen := s.emptySince[tree]
		if !seen {
			first = now
		}
		since[tree] = first
	}
	s.state = sweeperListed
	s.empty = e.Empty
	s.emptySince = since
}

func (s *sweeper) onRemoved(now time.Time, e event.CgroupsRemoved) {
	s.pause(now.Add(listInterval))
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

func (s *sweeper) deadline() timer.Timer {
	if s.state != sweeperPausing {
		return timer.Never()
	}
	return timer.At(s.nextList)
}

// step asks for permission each time, since the agent whose setting counts may start later than the daemon.
func (s *sweeper) step(now time.Time, allowed func() bool) {
	if s.state != sweeperListed && !s.deadline().Due(now) {
		return
	}
	switch {
	case !allowed():
		s.emptySince = nil
		s.pause(now.Add(listInterval))
	case s.state == sweeperListed:
		s.removeAbandoned(now)
	default:
		s.state = sweeperListing
		s.nextList = now
		s.out.Add(effect.ListCgroups{})
	}
}

func (s *sweeper) removeAbandoned(now time.Time) {
	var abandoned []event.CgroupTree
	for _, tree := range s.empty {
		// A listing may be slow. So the time runs from the end of the first one to the start of the last.
		if s.nextList.Sub(s.emptySince[tree]) >= abandonedAfter {
			abandoned = append(abandoned, tree)
		}
	}
	if len(abandoned) == 0 {
		s.pause(now.Add(listInterval))
		return
	}
	s.state = sweeperRemoving
	s.out.Add(effect.RemoveCgroups{Trees: abandoned})
}
