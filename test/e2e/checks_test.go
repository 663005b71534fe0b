//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The tests that mostly wait are parallel.

func TestABadUpgradeChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, "bad-upgrade")
	loadLastRelease(t)
	s.helm("install", chart(), withImage, "--wait")
	pod := agentPod("build", "")
	before := specOf(t, s.awaitPod(pod, "injector:test"))
	for value, wanted := range map[string][]string{
		"settings.LAUNCHER_CONNECT_TIMEOUT=5mn": {"settings-not-valid-see-log", "InvalidConfig: LAUNCHER_CONNECT_TIMEOUT=", "5mn"},
		"image.tag=typo":                        {"cannot-schedule-or-pull-see-events"},
		"image.tag=old":                         {"image-too-old"},
	} {
		began := time.Now()
		out, err := rig.Output(s.helmCommand("upgrade", chart(), "--reuse-values", "--set="+value))
		if err == nil {
			t.Fatalf("the upgrade with %s has succeeded", value)
		}
		t.Logf("measured: the upgrade with %s failed after %s", value, time.Since(began).Round(time.Second))
		contains(t, out, wanted...)
		if after := specOf(t, s.awaitPod(pod, "jnlp-launcher/status")); after != before {
			t.Errorf("after %s a pod is\n%s\nand not\n%s", value, after, before)
		}
	}
	s.helm("upgrade", chart(), "--reuse-values", "--set=settings.LAUNCHER_CONNECT_TIMEOUT=4m30s")
	s.awaitPod(pod, `"4m30s"`)
}

// The checks' pods ask for a resource that no node has yet.
func TestTheChecksWaitForANode(t *testing.T) {
	t.Parallel()
	s := newSite(t, "late-node")
	const late = `--set-json=ownPods.resources={"limits": {"example.com/late": 1}}`
	began := time.Now()
	installing, err := rig.Start(s.helmCommand("install", chart(), withImage, late))
	check(t, err)
	defer installing.Stop()

	never := newSite(t, "no-node")
	out, err := rig.Output(never.helmCommand("install", chart(), withImage, strings.Replace(late, "late", "never", 1), "--timeout=5s"))
	if err == nil || strings.Contains(out, "image-") {
		t.Errorf("a pod that was never scheduled gives: %s", out)
	}
	contains(t, never.kubectl("", "get", "jobs"), "cannot-schedule-or-pull-see-events")

	time.Sleep(time.Until(began.Add(2 * time.Minute))) // the node's own start
	contains(t, s.kubectl("", "get", "events"), "FailedScheduling")
	s.kubectl("", "patch", "node", "mininode", "--subresource=status", "-p", `{"status": {"capacity": {"example.com/late": "4"}}}`)
	check(t, installing.Exits(0))
}

func TestTheChartsPodsRunWhereAnAgentCan(t *testing.T) {
	s := newSite(t, "strict")
	s.kubectl("", "create", "namespace", "strict-system")
	for _, name := range []string{s.name, "strict-system"} {
		s.kubectl("", "label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
		s.kubectl(`{apiVersion: v1, kind: LimitRange, metadata: {name: ratio},
			spec: {limits: [{type: Container, maxLimitRequestRatio: {cpu: 4, memory: 4}}]}}`, "create", "-f", "-", "-n", name)
	}
	s.kubectl("", "create", "quota", "small", "--hard=limits.cpu=512m,limits.memory=512Mi,requests.cpu=512m,requests.memory=512Mi")
	s.kubectl("", "wait", "quota/small", "--for=jsonpath={.status.used}")
	s.kubectl("", "create", "secret", "docker-registry", "registry", "--docker-server=localhost", "--docker-username=u", "--docker-password=p")
	watch, err := rig.Start(kubectlCommand("get", "pods", "-n", s.name, "--watch", "-o", `jsonpath={.metadata.name} {.spec.imagePullSecrets}{"\n"}`))
	check(t, err)
	defer watch.Stop()

	notes := s.helm("install", chart(), withImage, useWebhook, "--wait", "--set=imagePullSecrets={registry},settings.LAUNCHER_CA_FILE=/ca.pem")
	contains(t, notes, "WARNING: LAUNCHER_CA_FILE names a path that the chart does not mount")
	check(t, watch.Await(`settings-not-valid.*"name":"registry"`))
	contains(t, s.kubectl("", "get", "secret", "registry", "-n", "strict-system"), "dockerconfigjson")
	s.helm("test")
}
