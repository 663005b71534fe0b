package launcher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

const (
	peerPoll = 5 * time.Millisecond
	// requested is CLEANUP_REASON under the cleanup command.
	requested = "Requested"
)

// Cleanup removes the kind clusters and runs the hooks, now, and leaves all else
// running. It returns 0 if all of that succeeded.
func Cleanup(environ []string) int {
	l := newLauncher(policy.Cleanup, environ)
	defer l.log.Flush()
	if c := cause.Invalid(l.problems...); c.Failed() {
		l.log.Last(c)
		return c.ExitCode()
	}
	l.member = l.store.Member(record.Sidecar, record.Record{}) // it looks, but never joins
	ok := l.newShutdown(ending{}).cleanUp(l.init.Context())
	switch {
	case l.init.Signal() != 0:
		return cause.Signalled(l.init.Signal()).ExitCode()
	case !ok:
		return 1
	}
	return 0
}

// cleanUp runs the hooks and removes the clusters, and reports whether all of that succeeded.
func (s *shutdown) cleanUp(parent context.Context) bool {
	ctx, cancel := context.WithDeadline(parent, s.budget.Cleanup())
	defer cancel()
	overdue, cancelOverdue := context.WithDeadline(context.Background(), s.budget.Overdue())
	defer cancelOverdue()

	// The removal reads the state directory first, and the hooks do not wait for that.
	hooksEnded, removed := make(chan struct{}), make(chan bool, 1)
	go func() { removed <- s.removeClusters(parent, hooksEnded) }()
	ok := !s.ownPlan().Hooks || withContext(overdue, func() bool { return s.runHooks(ctx) })
	s.member.Update(func(r *record.Record) { r.Phase = record.HooksDone })
	close(hooksEnded)
	ok = withContext(overdue, func() bool { return <-removed }) && ok
	s.member.Update(func(r *record.Record) { r.Phase = record.Cleaned })
	return ok
}

func (s *shutdown) runHooks(ctx context.Context) bool {
	env := maps.Clone(s.childEnv)
	if s.status != nil {
		env["CLEANUP_COMMAND_STATUS"] = strconv.Itoa(*s.status)
	}
	failed := hooks.Runner{Init: s.init, Log: s.log, Settings: &s.settings, Env: env, KilledAt: s.drain.KilledAt()}.Run(ctx, string(cmp.Or(s.cause.Reason, requested)))
	s.summary.hooksFailed.Add(int64(failed))
	return failed == 0
}

// awaitPeers waits until the launchers that are shutting down have reached a phase.
func (s *shutdown) awaitPeers(ctx context.Context, phase record.Phase) {
	late := map[string]bool{}
	pending := func(p record.Peer) bool {
		if p.Phase == record.Running && time.Now().After(s.budget.PeersStart()) {
			late[p.ID] = true
		}
		return p.Alive && p.Phase < phase && !late[p.ID]
	}
	for slices.ContainsFunc(s.peers(), pending) {
		if !retry.Sleep(ctx, peerPoll) {
			return
		}
	}
}
