package launcher

import (
	"context"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	// The kubelet signals a pod's containers together. One that is still running
	// after this time is not shutting down.
	peerStart = time.Second
	peerPoll  = 5 * time.Millisecond
	// requested is CLEANUP_REASON under the cleanup command.
	requested = "Requested"
)

// Cleanup removes the kind clusters and runs the hooks, now, and leaves all else
// running. It returns 0 if all of that succeeded.
func Cleanup(environ []string) int {
	l := newLauncher(environ)
	defer l.log.Flush()
	if c := cause.Invalid(l.problems...); c.Failed() {
		l.log.Last(c)
		return c.ExitCode()
	}
	ctx, cancel := context.WithTimeout(l.init.Context(), l.cleaningTime())
	defer cancel()
	l.member = l.store.Member(podstate.Sidecar, podstate.Record{}) // it looks, but never joins
	ok := l.clean(ctx, requested, func() config.KindCleanup {
		return l.follow(slices.DeleteFunc(l.others(), func(p podstate.Peer) bool { return !p.Alive }), podstate.Peer{}).KindCleanup
	}, nil)
	switch {
	case l.init.Signal() != 0:
		return l.signalled().ExitCode()
	case !ok:
		return 1
	}
	return 0
}

// clean is step 2, and reports whether all of it succeeded. command is a
// sidecar's. when may read the state directory, so the hooks do not wait for it.
func (l *launcher) clean(ctx context.Context, reason cause.Reason, when func() config.KindCleanup, command []string) bool {
	if l.visitor {
		return true
	}
	began, hooksEnded, swept := time.Now(), make(chan struct{}), make(chan bool, 1)
	go func() {
		switch when() {
		case config.KindOff:
			swept <- true
		case config.KindAfterHooks:
			if <-hooksEnded; reason != requested {
				l.awaitPeers(ctx, began, podstate.HooksDone)
			}
			late, cancel := extend(ctx, l.lateSweep())
			defer cancel()
			swept <- l.sweep(late, command)
		default:
			swept <- l.sweep(ctx, command)
		}
	}()
	// Reading a hook or a certificate from a volume that hangs must not hold up the shutdown.
	overdue, cancel := extend(ctx, l.lateSweep()+volumePatience)
	defer cancel()
	hooked, _ := within(overdue, func() bool {
		return hooks.Runner{Init: l.init, Log: l.log, Settings: &l.settings, Env: l.childEnv}.Run(ctx, string(reason))
	})
	l.member.Update(func(r *podstate.Record) { r.Phase = podstate.HooksDone })
	close(hooksEnded)
	removed, _ := within(overdue, func() bool { return <-swept })
	l.member.Update(func(r *podstate.Record) { r.Phase = podstate.Cleaned })
	return hooked && removed
}

// cleaningTime is step 2's share of the shutdown. The last fifth is kept for step 3.
func (l *launcher) cleaningTime() time.Duration {
	return time.Duration(l.settings.ShutdownTimeout) / 5 * 4
}

// lateSweep is what removal after the hooks may take from step 3, if they have used up step 2.
func (l *launcher) lateSweep() time.Duration {
	return time.Duration(l.settings.ShutdownTimeout) / 10
}

// extend returns a context that ends some time after ctx does.
func extend(ctx context.Context, by time.Duration) (context.Context, func()) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
}

func (l *launcher) sweep(ctx context.Context, command []string) bool {
	began, ok := time.Now(), true
	sweeper := kind.Sweeper{Env: l.env, Command: command, Named: l.settings.KindClusters, Account: l.account}
	for _, f := range sweeper.Sweep(ctx) {
		switch {
		case len(f.Left) == 0:
		case f.Doubt != "":
			l.log.Warn().Str("hint", kind.UnprovenHint).Msgf("leaving %s on %s, which is not proven to be this pod's: %s", kind.Describe(f.Left), f.Daemon, f.Doubt)
		default:
			l.log.Info().Msgf("leaving %s on %s: not in LAUNCHER_KIND_CLUSTERS", kind.Describe(f.Left), f.Daemon)
		}
		if f.Err != nil {
			ok = false
			l.log.Warn().Str("hint", kind.FailureHint).Msg(f.Err.Error())
		} else if f.Nodes > 0 {
			l.log.Info().Msgf("removed %s with %s in %s", kind.Describe(f.Ours), text.Count(f.Nodes, "node"), time.Since(began).Round(time.Millisecond))
		}
	}
	return ok
}

// awaitPeers waits until the launchers that are shutting down have reached a phase.
func (l *launcher) awaitPeers(ctx context.Context, began time.Time, phase podstate.Phase) {
	late := map[string]bool{}
	pending := func(p podstate.Peer) bool {
		if p.Phase == podstate.Running && time.Since(began) > peerStart {
			late[p.ID] = true
		}
		return p.Alive && p.Phase < phase && !late[p.ID]
	}
	for slices.ContainsFunc(l.others(), pending) {
		if !sleep(ctx, peerPoll) {
			return
		}
	}
}
