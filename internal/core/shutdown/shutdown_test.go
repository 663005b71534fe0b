package shutdown_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/shutdown"
)

// scene is one shutdown, in which each effect has its result at once.
type scene struct {
	role        record.Role
	ending      policy.Ending
	choices     policy.Choices
	gracePeriod *time.Duration
	peers       []record.Peer
	commandRuns bool
	evicts      bool
	failedHooks []string
	// errors are the answers to the first attempts to delete the pod.
	errors []event.RequestError

	jvmStopped bool
	steps      []string
}

// run returns the steps that were taken, and how long they took.
func (s *scene) run() (string, time.Duration) {
	began := time.Unix(1e9, 0)
	now := began
	out := &effect.Queue{}
	role := cmp.Or(s.role, record.Agent)
	others := peers.New(now, out, role, "own")
	others.Publish()
	poster := failures.NewPoster(out)
	s.choices.SelfDelete = cmp.Or(s.choices.SelfDelete, setting.DeleteAuto)
	s.choices.KindCleanup = cmp.Or(s.choices.KindCleanup, setting.KindNow)
	m := shutdown.New(now, shutdown.Config{
		Timeout:     25 * time.Second,
		GracePeriod: s.gracePeriod,
		Backoff:     backoff.NewConstantBackOff(time.Second),
		Situation: func() policy.Situation {
			return policy.Situation{
				Role: role, ID: "own", Effective: s.choices, Peers: others.View(), CommandRuns: s.commandRuns, JVMRuns: !s.jvmStopped,
			}
		},
		Out:    out,
		Peers:  others,
		Poster: poster,
	}, s.ending)

	for m.Step(now); m.State() != shutdown.Done; m.Step(now) {
		others.Step(now, time.Hour)
		effects := out.Flush()
		if len(effects) == 0 {
			now = m.Deadline().Time()
		}
		for _, e := range effects {
			switch result := s.do(e).(type) {
			case event.StateSynced:
				others.OnSynced(now, result)
			case event.Posted:
				poster.OnPosted(result)
			default:
				m.Handle(now, result)
			}
		}
	}
	return strings.Join(s.steps, ", "), now.Sub(began)
}

func (s *scene) step(name string, result event.Event) event.Event {
	s.steps = append(s.steps, name)
	return result
}

func (s *scene) do(e effect.Effect) event.Event {
	switch e := e.(type) {
	case effect.SyncState:
		return event.StateSynced{Saved: true, Known: true, Peers: s.peers}
	case effect.ReadPod:
		if s.evicts {
			return event.PodRead{}
		}
		return event.PodRead{Pod: &policy.Pod{Spec: policy.PodSpec{RestartPolicy: "Never", TerminationGracePeriodSeconds: new(int64(60))}}}
	case effect.WriteTerminationMessage:
		return s.step("message", event.TerminationMessageWritten{})
	case effect.PostEvent:
		return s.step(string(e.Cause.Reason), event.Posted{ID: e.ID})
	case effect.RunHooks:
		return s.step("hooks", event.HooksFinished{Failures: s.failedHooks})
	case effect.RemoveClusters:
		return s.step("clusters", event.ClustersRemoved{})
	case effect.TerminateCommand:
		s.commandRuns = false
		return s.step("command", event.Tick{})
	case effect.StopJVM:
		s.jvmStopped = true
		return s.step("JVM", event.Tick{})
	case effect.StopProcesses:
		return s.step("processes", event.ProcessesStopped{})
	case effect.DeletePod:
		return s.deletePod(e)
	}
	return event.Tick{}
}

func (s *scene) deletePod(e effect.DeletePod) event.Event {
	var deleted event.PodDeleted
	if len(s.errors) > 0 {
		deleted.Err = s.errors[0]
		s.errors = s.errors[1:]
	}
	if e.Grace != nil {
		return s.step("delete in "+e.Grace.String(), deleted)
	}
	return s.step("delete", deleted)
}

func TestSteps(t *testing.T) {
	t.Parallel()
	finished := policy.Ending{Cause: cause.Cause{Reason: cause.Finished}}
	failed := policy.Ending{Cause: cause.Cause{Reason: cause.Unreachable}}
	replaced := policy.Ending{Cause: failed.Cause, Replace: true}
	sidecar := []record.Peer{{Role: record.Sidecar, Alive: true, Readable: true, Record: record.Record{HasToken: true}}}
	busy := event.RequestError{Message: "500", Transient: true, RetryAfter: 9 * time.Second}
	const cleanup = "message, Unreachable, hooks, clusters, processes"
	for name, c := range map[string]struct {
		scene
		want string
		took time.Duration
	}{
		"a build's end":       {scene{ending: finished}, "hooks, clusters, processes", 0},
		"a hook fails":        {scene{ending: finished, failedHooks: []string{"x"}}, "hooks, CleanupHookFailed, clusters, processes", 0},
		"no kind cleanup":     {scene{ending: finished, choices: policy.Choices{KindCleanup: setting.KindOff}}, "hooks, processes", 0},
		"a sidecar's command": {scene{role: record.Sidecar, ending: finished, commandRuns: true}, "hooks, clusters, command, processes", 0},
		"the cleanup command": {scene{role: record.Cleanup}, "hooks, clusters", 0},

		"a failure":               {scene{ending: failed}, cleanup + ", delete", 0},
		"a hold":                  {scene{ending: failed, choices: policy.Choices{Hold: time.Minute}}, cleanup + ", delete", time.Minute},
		"never":                   {scene{ending: failed, choices: policy.Choices{SelfDelete: setting.DeleteNever}}, cleanup, 0},
		"beside a sidecar":        {scene{ending: failed, peers: sidecar}, cleanup, 0},
		"a grace period of 0":     {scene{ending: failed, evicts: true, gracePeriod: new(time.Duration(0))}, cleanup + ", delete in 2s", 0},
		"an unknown grace period": {scene{ending: failed, evicts: true}, cleanup + ", delete in 30s", 0},
		"a busy API server":       {scene{ending: failed, errors: []event.RequestError{busy, busy}}, cleanup + ", delete, delete", 15 * time.Second},
		"below a shell":           {scene{ending: policy.Ending{Cause: failed.Cause, MayComeBack: true}}, "message, Unreachable, JVM", 0},

		"a replacement": {scene{ending: replaced, peers: sidecar}, cleanup + ", delete in 0s", 0},
		"a replacement outlasts a busy API server": {
			scene{ending: replaced, errors: []event.RequestError{busy, busy}}, cleanup + strings.Repeat(", delete in 0s", 3), 20 * time.Second,
		},
	} {
		if got, took := c.run(); got != c.want || took != c.took {
			t.Errorf("%s: %s, in %s", name, got, took)
		}
	}
}
