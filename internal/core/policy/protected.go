package policy

import (
	"fmt"
	"slices"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

// ProtectedHint goes with Protected.
const ProtectedHint = "LAUNCHER_SELF_DELETE=always deletes it all the same"

// Protected says why a pod stays after a failure: who would bring the agent back.
// If the agent's container is not known, any ordinary container counts.
// pod is nil if it cannot be read. It then stays unless its name shows that Jenkins has made it.
func Protected(pod *Pod, selfDelete setting.SelfDelete, failure Failure) string {
	switch {
	case selfDelete == setting.DeleteAlways:
		return ""
	case pod == nil && failure.NamesDiffer:
		return "its name is not its agent's, so Jenkins has not made it"
	case pod == nil:
		return ""
	}
	for _, owner := range pod.Metadata.OwnerReferences {
		if owner.Controller {
			return fmt.Sprintf("%s %q controls it", owner.Kind, owner.Name)
		}
	}
	containers := pod.Spec.Containers
	all := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	if i := slices.IndexFunc(all, func(c Container) bool { return c.Name == failure.Container }); i >= 0 {
		containers = all[i : i+1]
	} else if len(containers) == 0 {
		containers = []Container{{}}
	}
	code := failure.Cause.ExitCode()
	for _, c := range containers {
		matches := func(rule RestartRule) bool {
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
