package loop

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/history"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// askAgainAfter is the pause before another dry run of the deletion.
const askAgainAfter = 10 * time.Second

// waitingBuild is the build that waits for a pod which Jenkins has made.
//
// If the pod does not work at its connect limit, it is checked once.
// That shows whether it may be deleted, and how long the build's earlier pods have been failing.
type waitingBuild struct {
	history *history.Machine
	began   time.Time
	// notStarted has the containers whose launchers have never been seen.
	notStarted []string

	// kind is UncheckedPod until the API server has answered.
	kind supervise.PodKind
	// askAgain is set if the API server has had a fault that may pass.
	askAgain timer.Timer
	// view is the reading of the peers that the check waits for.
	view    peers.Ticket
	checked bool
}

// beginWaitingBuild does nothing unless the pod has its agent's name, as those of the Kubernetes plugin do.
func (a *agentRole) beginWaitingBuild(now time.Time) {
	if a.notEntrypoint || a.options.Name != a.config.LikelyPodName || a.options.Name == "" {
		return
	}
	a.supervisor.OnPodChecked(supervise.UncheckedPod, history.Earlier{})
	a.build = &waitingBuild{
		history: history.New(now, a.out, a.options.Name, a.config.BuildURL),
		began:   now,
		kind:    supervise.UncheckedPod,
	}
	// Without a build's address, the earlier pods may be those of other builds. Jenkins would cancel none either.
	if a.config.BuildURL != "" {
		a.build.notStarted = slices.Clone(a.config.Agent.Sidecars)
	}
}

func (a *agentRole) handleForBuild(now time.Time, e event.Event) {
	b := a.build
	switch e := e.(type) {
	case event.NameChecked:
		b.history.OnFound(e)
	case event.PodRead:
		b.kind = a.podKind(e)
		if e.Err.Transient {
			b.askAgain = timer.At(now.Add(askAgainAfter))
		}
		if b.checked {
			a.supervisor.OnPodChecked(b.kind, b.history.Earlier())
		}
	}
}

// podKind tells from a dry run of the pod's deletion whether it can be replaced.
func (a *agentRole) podKind(dryRun event.PodRead) supervise.PodKind {
	if err := dryRun.Err; err.Failed() {
		if a.build.kind == supervise.UncheckedPod {
			a.out.Add(effect.Log{Level: effect.Info, Message: "this pod cannot be replaced: " + err.Message, Hint: err.Hint})
		}
		return supervise.UndeletablePod
	}
	s := a.situation()
	s.Cause = cause.Cause{Reason: cause.Unreachable}
	s.Replace = true
	s.MayComeBack = a.config.Position.ParentMayGoOn()
	s.Pod = dryRun.Pod
	s.PodChecked = true
	switch policy.Decide(s).Deletion {
	case policy.Delete:
		return supervise.ReplaceablePod
	case policy.KeepProtected:
		return supervise.OtherPod
	default:
		return supervise.UndeletablePod
	}
}

func (a *agentRole) stepBuild(now time.Time) {
	b := a.build
	for _, p := range a.peers.View() {
		b.notStarted = slices.DeleteFunc(b.notStarted, func(name string) bool { return name == p.Container })
	}
	failure := a.failures.Last()
	works := slices.ContainsFunc(a.peers.View(), record.Peer.MayBeBuilding)
	if a.link() != record.Connecting {
		failure = containersNotStarted(b.notStarted)
		// Jenkins gives a pod no work until all its containers run.
		works = !failure.Failed() || a.hasBuild
	}
	if works {
		b.history.Recover(now)
		a.supervisor.OnPodChecked(supervise.OtherPod, history.Earlier{})
		a.build = nil
		return
	}
	if failure.Failed() && !failure.MayPass() {
		b.history.Step(now)
		return
	}

	b.history.Failing(now, failure)
	if b.askAgain.Due(now) {
		b.askAgain = timer.Never()
		a.out.Add(effect.ReadPod{})
	}
	if b.history.State() == history.Quiet && a.supervisor.FirstLimit().Due(a.clock.now) {
		a.beginCheck(now, failure)
	}
	b.history.Step(now)
	answered := b.kind != supervise.UncheckedPod && b.history.State() == history.Posting
	if answered && !b.checked && a.peers.Settled(b.view) {
		a.finishCheck(now, failure)
	}
}

func (a *agentRole) beginCheck(now time.Time, failure cause.Cause) {
	b := a.build
	b.history.Begin(now)
	b.view = a.peers.Refresh()
	a.out.Add(effect.ReadPod{})
	if failure.Reason == cause.ContainerNotStarted {
		a.out.LogCause(effect.Warn, failure)
	}
}

func (a *agentRole) finishCheck(now time.Time, failure cause.Cause) {
	b := a.build
	b.checked = true
	earlier := b.history.Earlier()
	a.supervisor.OnPodChecked(b.kind, earlier)

	// A build's first pod never fails it for a container, whose image may still be loading.
	proven := a.peers.Fresh(b.view) && a.peers.Published(b.view)
	if failure.Reason != cause.ContainerNotStarted || earlier.Down == nil || !proven {
		return
	}
	failing := *earlier.Down + now.Sub(b.began)
	if limit := a.config.Agent.Limits.Outage; limit > 0 && failing >= limit {
		failure.Message += "; " + supervise.FailingFor(failing)
		a.end(failure)
	}
}

// containersNotStarted returns no cause if all have started. Otherwise it counts like a controller that is down.
func containersNotStarted(names []string) cause.Cause {
	if len(names) == 0 {
		return cause.Cause{}
	}
	what := fmt.Sprintf("the container %q has", names[0])
	if len(names) > 1 {
		what = fmt.Sprintf(`the containers "%s" have`, strings.Join(names, `", "`))
	}
	return cause.Cause{
		Reason:  cause.ContainerNotStarted,
		Message: what + " not started, so Jenkins gives this pod no work",
		Hint: "the [PodInfo] lines in the build's console and kubectl describe pod say why; " +
			"usually a Secret or a ConfigMap is missing, or the image cannot be pulled",
		Outage: true,
	}
}
