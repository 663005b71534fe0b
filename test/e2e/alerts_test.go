//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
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

	trying := start(t, "not-counted", spec(stockPod), "JENKINS_TUNNEL=:1", "LAUNCHER_CONNECT_TIMEOUT=1h")
	check(t, rig.Eventually(func() error {
		if !strings.Contains(trying.events(), "Unreachable") {
			return errors.New("the agent that keeps trying has posted no Event")
		}
		return nil
	}))

	start(t, "counted", spec(stockPod), "JENKINS_URL=jenkins:8080").leftItsCause("InvalidConfig")
	awaitMetric(t, `apiserver_validating_admission_policy_check_total\{enforcement_action="audit",.*policy="[^"]*\.count-failures".*\} 1$`)
}
