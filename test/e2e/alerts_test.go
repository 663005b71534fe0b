//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// awaitMetric waits until the API server exports a line that matches a pattern.
func awaitMetric(t *testing.T, pattern string) {
	t.Helper()
	check(t, rig.Eventually(func() error {
		if !regexp.MustCompile(`(?m)^` + pattern).MatchString(mustRun(t, "get", "--raw", "/metrics")) {
			return fmt.Errorf("the API server exports no %s", pattern)
		}
		return nil
	}))
}

func TestTheAPIServerCountsFailedAgents(t *testing.T) {
	install(t, "--set=alerts.enabled=true")
	const event = `{apiVersion: v1, kind: Event, metadata: {generateName: e-}, involvedObject: {kind: Pod, namespace: %s, name: p},
		source: {component: %s}, type: %s, reason: %s}`
	post := func(component, kind, reason string, args ...string) {
		_, err := kubectl(fmt.Sprintf(event, namespace, component, kind, reason), append([]string{"create", "-f", "-"}, args...)...)
		check(t, err)
	}
	post("jnlp-launcher", "Warning", "OOMKill")
	post("jnlp-launcher", "Normal", "AgentNotConnected")
	post("jnlp-launcher", "Warning", "BadSecret", "--dry-run=server")
	post("kubelet", "Warning", "Failed")

	start(t, "counted", spec(stockPod), "JENKINS_URL=jenkins:8080").leftItsCause("InvalidConfig")
	awaitMetric(t, `apiserver_validating_admission_policy_check_total\{enforcement_action="audit",.*policy="[^"]*\.count-failures".*\} 1$`)
}
