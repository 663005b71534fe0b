package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"golang.org/x/sync/errgroup"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	// listTimeout keeps a daemon that may be another's from holding up a shutdown. A sidecar's own gets all the time.
	listTimeout = 5 * time.Second
	listRetries = 2
	// killTimeout keeps a node that will not die from holding up the next steps.
	killTimeout = 3 * time.Second
	// parallel bounds the connections to a daemon that lists absurdly many nodes.
	parallel = 64
)

// Remover finds and removes clusters.
type Remover struct {
	Env config.Env
	// Command is the sidecar's command, if there is one.
	Command []string
	// Named clusters are removed from any daemon. Without any, the daemon must be the pod's own.
	Named config.Globs
	// Account names the pod.
	Account kube.Account
	// Sidecar is set for a launcher that owns all that runs in a daemon that descends from it.
	Sidecar bool
	// OwnDaemonOnly leaves every other daemon alone.
	OwnDaemonOnly bool
	// AwaitHooks returns when the pod's hooks no longer need such a daemon.
	AwaitHooks func()
	// Killed hears that a daemon's nodes are dead, and Stopped that its other containers are.
	Killed  func(Finding)
	Stopped func(daemon string, containers int, err error)
}

// Finding is what became of one daemon.
type Finding struct {
	Daemon string
	// Ours are the clusters to remove, and Left the others.
	Ours, Left []string
	Nodes      int
	// Unproven says why the daemon is not proven to be this pod's.
	Unproven string
	Err      error
}

// Inspect says what Remove would do, and changes nothing.
func (r Remover) Inspect(ctx context.Context) []Finding {
	return r.each(ctx, func(e *engine) Finding {
		f, _ := r.find(ctx, e, true)
		return f
	})
}

// Remove kills all nodes at once, and then removes them until a listing shows none, or ctx ends.
// Only killing frees cgroups, and the launcher's own SIGKILL may come at any moment, so all of that comes first.
func (r Remover) Remove(ctx context.Context) []Finding {
	return r.each(ctx, func(e *engine) Finding { return r.removeFrom(ctx, e) })
}

func (r Remover) removeFrom(ctx context.Context, e *engine) Finding {
	f, nodes := r.find(ctx, e, false)
	if len(nodes) > 0 && killAll(ctx, e, nodes) == nil { // otherwise the removal tries again
		r.Killed(f)
	}
	if e.owned {
		r.AwaitHooks()
	}
	if e.owned && len(r.Named) == 0 && f.Err == nil {
		r.stopOthers(ctx, e)
	}
	if len(nodes) == 0 {
		return f
	}
	if err := r.removeAll(ctx, e, nodes); err != nil {
		f.Err = fmt.Errorf("cannot remove %s from %s: %w", Describe(f.Ours), e, err)
	}
	return f
}

func (r Remover) removeAll(ctx context.Context, e *engine, nodes []node) error {
	return retry.Until(ctx, pauses(), func() error {
		// Each node is retried by itself, so that one that hangs holds up no other.
		failed := forAll(nodes, func(n node) error {
			return retry.Until(ctx, pauses(), func() error { return final(e.remove(ctx, n)) })
		})
		listed, err := e.nodes(ctx)
		if err != nil {
			return final(cmp.Or(failed, err))
		}
		nodes, _ = r.split(listed)
		if len(nodes) > 0 {
			return cmp.Or(failed, fmt.Errorf("it still lists %s", text.Count(len(nodes), "node")))
		}
		return nil
	})
}

// each works on all daemons at once. It leaves out a socket that nobody
// listens on, unless it was configured.
func (r Remover) each(ctx context.Context, work func(*engine) Finding) []Finding {
	var own, named []endpoint
	var err error
	if r.Sidecar {
		own = ownEndpoints(ctx, r.Env)
	}
	if !r.OwnDaemonOnly {
		named, err = endpoints(r.Env, r.Command)
	}
	all := slices.Concat(own, named)
	findings := make([]Finding, len(all))
	var daemons sync.WaitGroup
	for i, at := range all {
		daemons.Go(func() {
			if !at.owned && len(own) > 0 && at.listenerAmong(ctx, ownDaemons()) != 0 {
				return // it is another way to the same daemon
			}
			e := newEngine(at)
			defer e.transport.CloseIdleConnections()
			if f := work(e); at.configured || !absent(f.Err) || f.Nodes > 0 {
				findings[i] = f
			}
		})
	}
	daemons.Wait()
	if err != nil {
		findings = append(findings, Finding{Err: err})
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Daemon == "" && f.Err == nil })
}

// find returns the nodes that may be removed.
func (r Remover) find(ctx context.Context, e *engine, alwaysProve bool) (Finding, []node) {
	if !e.owned {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listTimeout)
		defer cancel()
	}
	f := Finding{Daemon: e.String()}
	needsProof := !e.owned && len(r.Named) == 0
	var listed []node
	err := retry.Until(ctx, backoff.WithMaxRetries(pauses(), listRetries), func() (err error) {
		listed, err = e.nodes(ctx)
		if err == nil && needsProof && (len(listed) > 0 || alwaysProve) {
			f.Unproven, err = e.unproven(ctx, r.Account.Pod().Name)
		}
		return final(err)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	if err != nil {
		f.Err = fmt.Errorf("cannot look for kind clusters on %s: %w", e, err)
		return f, nil
	}
	ours, left := r.split(listed)
	if f.Unproven != "" {
		ours, left = nil, ours
	}
	f.Ours = clusters(ours)
	f.Left = clusters(left)
	f.Nodes = len(ours)
	return f, ours
}

func (r Remover) split(nodes []node) (ours, left []node) {
	for _, n := range nodes {
		if len(r.Named) == 0 || r.Named.Match(n.Labels[clusterLabel]) {
			ours = append(ours, n)
		} else {
			left = append(left, n)
		}
	}
	return ours, left
}

// forAll works on containers side by side, and returns the first error.
func forAll(containers []node, work func(node) error) error {
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, n := range containers {
		group.Go(func() error { return work(n) })
	}
	return group.Wait()
}

func killAll(ctx context.Context, e *engine, nodes []node) error {
	ctx, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	return forAll(nodes, func(n node) error { return e.kill(ctx, n) })
}

// stopOthers stops the containers that the daemon would give 10 s each at its own end.
func (r Remover) stopOthers(ctx context.Context, e *engine) {
	ctx, cancel := context.WithTimeout(ctx, killTimeout)
	defer cancel()
	others, err := e.others(ctx)
	if len(others) > 0 {
		failed := forAll(others, func(n node) error { return e.stop(ctx, n) })
		r.Stopped(e.String(), len(others), cmp.Or(err, failed))
	}
}

func pauses() backoff.BackOff {
	return retry.Backoff(20*time.Millisecond, 250*time.Millisecond)
}

// final stops the retries when the daemon is gone.
func final(err error) error {
	if absent(err) {
		return backoff.Permanent(err)
	}
	return err
}

func clusters(nodes []node) []string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.Labels[clusterLabel])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Describe names clusters in a sentence.
func Describe(names []string) string {
	return fmt.Sprintf("%s (%s)", text.Count(len(names), "kind cluster"), text.Excerpt(strings.Join(names, ", ")))
}

// UnprovenHint says how to have clusters removed from a daemon that is not proven to be the pod's.
const UnprovenHint = "name the clusters to remove in LAUNCHER_KIND_CLUSTERS; " +
	"for a daemon in another container of this pod, set POD_NAME or run it under jnlp-launcher sidecar"

// FailureHint is for a daemon that is gone, or does not do as it is asked.
const FailureHint = "check DOCKER_HOST; a daemon in another container stays up for the cleanup " +
	"only under jnlp-launcher sidecar; LAUNCHER_KIND_CLEANUP=off skips it"
