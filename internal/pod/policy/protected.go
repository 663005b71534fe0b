package policy

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
)

// ProtectedHint goes with Protected.
const ProtectedHint = "LAUNCHER_SELF_DELETE=always deletes it all the same"

// Protected says why a pod stays after a failure: who would bring the agent back.
// If the agent's container is not known, any ordinary container counts.
func Protected(pod *kube.PodObject, setting config.SelfDelete, failure Failure) string {
	if setting == config.DeleteAlways {
		return ""
	}
	if owner := metav1.GetControllerOf(&pod.Metadata); owner != nil {
		return fmt.Sprintf("%s %q controls it", owner.Kind, owner.Name)
	}
	containers, all := pod.Spec.Containers, slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	if i := slices.IndexFunc(all, func(c kube.Container) bool { return c.Name == failure.Container }); i >= 0 {
		containers = all[i : i+1]
	} else if len(containers) == 0 {
		containers = []kube.Container{{}}
	}
	code := failure.Cause.ExitCode()
	for _, c := range containers {
		matches := func(rule kube.RestartRule) bool {
			return slices.Contains(rule.ExitCodes.Values, code) == (rule.ExitCodes.Operator == "In")
		}
		switch {
		case slices.ContainsFunc(c.RestartPolicyRules, matches):
			return fmt.Sprintf("the restartPolicyRules of the container %q restart it after exit code %d", c.Name, code)
		case c.RestartPolicy == "" && pod.Spec.RestartPolicy != "Never":
			return fmt.Sprintf("its restartPolicy is %q", pod.Spec.RestartPolicy)
		case c.RestartPolicy != "" && c.RestartPolicy != "Never":
			return fmt.Sprintf("the restartPolicy of the container %q is %q", c.Name, c.RestartPolicy)
		}
	}
	return ""
}
