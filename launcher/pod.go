package launcher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/proc"
)

// afterSignal is how long step 4 goes on once the pod is being deleted anyway.
const afterSignal = 1500 * time.Millisecond

// endPod is step 4. id names the agent's run, and so its Event.
func (l *launcher) endPod(id string, failure cause.Cause, policy config.SelfDelete) {
	client, err := l.account.Client()
	if err != nil {
		level := zerolog.WarnLevel
		if policy == config.DeleteNever {
			level = zerolog.DebugLevel
		}
		l.log.WithLevel(level).Str("hint", kube.Hint(err)).Msgf("cannot delete the pod or post an Event: %v", err)
		return
	}
	ctx, cancel := extend(l.init.Context(), afterSignal)
	defer cancel()
	eventErr := client.Report(ctx, id, failure)
	if policy != config.DeleteNever {
		err = l.deletePod(ctx, client, policy)
	}
	switch {
	case err != nil && eventErr != nil:
		l.log.Warn().Str("hint", kube.Hint(err)).Msgf("cannot delete the pod %s or post an Event: %v", client.Pod, err)
	case err != nil:
		l.log.Warn().Str("hint", kube.Hint(err)).Msgf("cannot delete the pod %s: %v", client.Pod, err)
	case eventErr != nil:
		l.log.Warn().Str("hint", kube.Hint(eventErr)).Msgf("cannot post an Event: %v", eventErr)
	}
}

// endOvertakenPod is step 4 for a sidecar that is signalled within the delete delay.
// As a rule Jenkins is deleting the pod. But the kubelet stops a native sidecar
// as soon as the agent has exited, and the pod would stay behind in Error.
func (l *launcher) endOvertakenPod(end ending) {
	client, err := l.account.Client()
	if err != nil {
		return // the agent has not counted on this sidecar
	}
	ctx, cancel := context.WithTimeout(context.Background(), afterSignal)
	defer cancel()
	_ = client.Report(ctx, end.id, end.cause) // a pod that is gone has no valid token
	if _, name := proc.Kubelet(proc.Mounts()); name != "" {
		if plan, err := client.Plan(ctx, end.policy); err == nil && slices.Contains(plan.InitContainers, name) {
			if err := l.deletePod(ctx, client, end.policy); err != nil {
				l.log.Warn().Str("hint", kube.Hint(err)).Msgf("cannot delete the pod %s: %v", client.Pod, err)
			}
		}
	}
}

func (l *launcher) deletePod(ctx context.Context, client *kube.Client, policy config.SelfDelete) error {
	plan, err := client.Delete(ctx, policy)
	switch {
	case errors.Is(err, kube.ErrGone):
		l.log.Info().Msgf("the pod %s is gone already", client.Pod)
	case err != nil:
		return err
	case plan.Keep != "":
		l.log.Info().Str("hint", kube.KeepHint).Msgf("keeping the pod %s: %s", client.Pod, plan.Keep)
	default:
		l.log.Info().Msgf("deleted the pod %s", client.Pod)
	}
	return nil
}
