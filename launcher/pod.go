package launcher

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
)

// endPod deletes the pod if the plan allows that, and waits for any Event.
func (s *shutdown) endPod() {
	<-s.announced
	plan := s.plan(nil)
	s.logKept(plan)
	if !plan.Event.Cause.Failed() {
		return
	}
	level := zerolog.WarnLevel
	if plan.BestEffort {
		level = zerolog.DebugLevel
	}
	client, err := s.account.Client()
	if err != nil {
		if plan.Deletion != policy.Delete {
			level = zerolog.DebugLevel
		}
		s.log.At(level).Hint(kube.Hint(err)).Msgf("cannot delete the pod or post an Event: %v", err)
		return
	}
	ctx, cancel := extend(s.init.Context(), policy.AfterSignal)
	defer cancel()
	post := s.postEvent(plan.Event, false)
	if plan.Deletion == policy.Delete {
		select {
		case <-post.done:
		case <-time.After(policy.EventWait):
		}
		err = s.deletePod(ctx, client)
	}
	<-post.done
	eventErr := post.err
	switch entry := s.log.At(level).Hint(kube.Hint(cmp.Or(err, eventErr))).Str("pod", client.Pod.Name); {
	case err != nil && eventErr != nil:
		entry.Msgf("cannot delete the pod %s or post an Event: %v", client.Pod, err)
	case err != nil:
		entry.Msgf("cannot delete the pod %s: %v", client.Pod, err)
	case eventErr != nil:
		entry.Msgf("cannot post an Event: %v", eventErr)
	}
}

func (s *shutdown) deletePod(ctx context.Context, client *kube.Client) error {
	var plan policy.Plan
	deleted, err := client.Delete(ctx, func(pod *policy.Pod) bool {
		s.summary.sawPod(pod)
		plan = s.plan(pod)
		return plan.Deletion == policy.Delete
	})
	switch entry := s.log.Info().Str("pod", client.Pod.Name); {
	case errors.Is(err, kube.ErrGone):
		entry.Msgf("the pod %s is gone already", client.Pod)
	case err != nil:
		return err
	case deleted:
		entry.Msgf("deleted the pod %s", client.Pod)
	case plan.Deletion == policy.KeepProtected:
		entry.Hint(policy.ProtectedHint).Msgf("keeping the pod %s: %s", client.Pod, plan.Why)
	default:
		s.logKept(plan)
	}
	return nil
}

func (s *shutdown) logKept(plan policy.Plan) {
	switch plan.Deletion {
	case policy.KeepForAgent:
		s.log.Warn().Msg("keeping the pod: another agent runs in it")
	case policy.LeaveToSidecar:
		s.log.Info().Msg("leaving the pod's deletion to its sidecar")
	}
}
