package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	secret     = `env: [{name: JENKINS_SECRET, value: s}]`
	stockAgent = `{name: jnlp, image: jenkins/inbound-agent, ` + secret + `}`
	preStop    = `lifecycle: {preStop: {exec: {command: [/wait-for-build]}}}`
)

// podOf returns a pod with some containers, and further fields of its spec.
func podOf(t *testing.T, fields string, containers ...string) *unstructured.Unstructured {
	t.Helper()
	return parse(t, "metadata: {name: build}\nspec: {containers: ["+strings.Join(containers, ", ")+"], "+fields+"}")
}

// expect checks a pod's label and a part of its annotation. A pod that is skipped must have its spec as it was.
func expect(t *testing.T, values string, pod *unstructured.Unstructured, status, outcome string) {
	t.Helper()
	result := apply(t, compile(t, values), pod)
	gotStatus := result.GetLabels()["jnlp-launcher/status"]
	gotOutcome := result.GetAnnotations()["jnlp-launcher/containers"]
	if gotStatus != status || !strings.Contains(gotOutcome, outcome) {
		t.Errorf("got %s (%s), want %s (%s) for %v", gotStatus, gotOutcome, status, outcome, pod.Object["spec"])
	}
	if diff := cmp.Diff(pod.Object["spec"], result.Object["spec"]); status == "skipped" && diff != "" {
		t.Errorf("a skipped pod is changed:\n%s", diff)
	}
}

func TestAProgramThatIsLookedForStays(t *testing.T) {
	const stays = "tool=skipped (a probe or a hook"
	for _, c := range []struct{ command, check, outcome string }{
		{`[sleep, 99d]`, `pidof sleep`, stays},
		{`[/bin/sleep, 99d]`, `ps | grep '[s]leep'`, stays},
		{`[cat]`, `pkill -x cat`, stays},
		{`[tail, -f, /dev/null]`, `pgrep tail`, stays},
		{`[sh, -c, "setup; sleep 99d"]`, `pgrep sleep`, stays},
		{`[sleep, 99d]`, `grep 99d /proc/1/cmdline`, stays},
		{`[dockerd]`, `grep dockerd /proc/1/comm`, stays},
		{`[dockerd]`, `pidof dockerd`, "tool=sidecar"},
		{`[cat]`, `update-ca-certificates; sleep 1`, "tool=sidecar"},
		{`[cat]`, `echo started >/proc/1/fd/1`, "tool=sidecar"},
	} {
		for _, place := range []string{
			"startupProbe: %s", "livenessProbe: %s", "readinessProbe: %s",
			"lifecycle: {postStart: %s}", "lifecycle: {preStop: %s}",
		} {
			handler := fmt.Sprintf(place, fmt.Sprintf("{exec: {command: [sh, -c, %q]}}", c.check))
			tool := "{name: tool, command: " + c.command + ", " + handler + "}"
			expect(t, "", podOf(t, "", stockAgent, tool), "injected", c.outcome)
		}
	}

	tool := `{name: tool, command: [sleep, 99d]}`
	other := `{name: other, livenessProbe: {exec: {command: [pidof, sleep]}}}`
	expect(t, "", podOf(t, "", stockAgent, tool, other), "injected", "tool=sidecar")
	expect(t, "", podOf(t, "shareProcessNamespace: true", stockAgent, tool, other), "injected", stays)
}

func TestTheLabelSaysWhetherTheAgentHasTheLauncher(t *testing.T) {
	const tool = `{name: tool, command: [cat]}`
	for _, c := range []struct{ agent, status, outcome string }{
		{`image: jenkins/inbound-agent`, "injected", "jnlp=agent, tool=sidecar"},
		{`image: jenkins/inbound-agent, ` + preStop, "injected", "jnlp=agent, tool=sidecar"},
		{`image: jenkins/inbound-agent, command: [sh, -c, "jenkins-agent; sleep 600"]`, "injected", "jnlp=agent"},
		{`image: jnlp-launcher-agent, ` + preStop, "injected", "already), tool=sidecar"},
		{`image: other`, "partial", "tool=sidecar"},
		{`image: jenkins/inbound-agent, command: [sleep, 99d]`, "partial", "jnlp=sidecar"},
		{`image: other, ` + preStop, "skipped", "tool=skipped (the agent has a preStop"},
	} {
		expect(t, "", podOf(t, "", "{name: jnlp, "+c.agent+", "+secret+"}", tool), c.status, c.outcome)
	}
}

func TestOtherArchitecturesAreLeftAlone(t *testing.T) {
	term := func(operator, values string) string {
		return "{matchExpressions: [{key: kubernetes.io/arch, operator: " + operator + ", values: [" + values + "]}]}"
	}
	required := func(terms ...string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
			strings.Join(terms, ", ") + "]}}}"
	}
	preferred := func(term string) string {
		return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{preference: " +
			term + "}]}}"
	}
	const (
		tolerated = "tolerations: [{key: kubernetes.io/arch, value: s390x}]"
		selected  = "nodeSelector: {kubernetes.io/arch: s390x}"
	)
	for _, fields := range []string{
		selected,
		"nodeSelector: {beta.kubernetes.io/arch: ppc64le}",
		required(term("In", "amd64, s390x")),
		required(term("In", "amd64"), term("In", "riscv64")),
		required(term("NotIn", "arm64, amd64")),
		preferred(term("In", "s390x")),
		tolerated,
	} {
		expect(t, "", podOf(t, fields, stockAgent), "skipped", "injection.architectures")
	}
	for _, fields := range []string{
		"nodeSelector: {kubernetes.io/arch: arm64}",
		"nodeSelector: {kubernetes.io/arch: amd64}, " + tolerated,
		required(term("In", "amd64, arm64")),
		required(term("NotIn", "s390x")),
		"tolerations: [{operator: Exists}, {key: kubernetes.io/arch, value: arm64}]",
	} {
		expect(t, "", podOf(t, fields, stockAgent), "injected", "jnlp=agent")
	}
	expect(t, "injection: {architectures: [s390x]}", podOf(t, selected, stockAgent), "injected", "jnlp=agent")
}

func TestTheBinaryMustFitThePodsStorage(t *testing.T) {
	tool := func(name, limit string) string {
		return "{name: " + name + ", resources: {limits: {ephemeral-storage: " + limit + "}}}"
	}
	small := podOf(t, "", stockAgent, tool("a", "10Mi"))
	expect(t, "", small, "skipped", "ephemeral-storage")
	expect(t, "injection: {delivery: image-volume}", small, "injected", "jnlp=agent")
	expect(t, "", podOf(t, "", stockAgent, tool("a", "10Mi"), tool("b", "10Mi")), "injected", "jnlp=agent")
	expect(t, "", podOf(t, "", stockAgent, tool("a", "1.5G")), "injected", "jnlp=agent")
}

func TestTheGracePeriodIsRaisedOnlyWhereEachContainerExits(t *testing.T) {
	p := compile(t, "injection: {terminationGracePeriodSeconds: 600}")
	for tool, raised := range map[string]bool{
		`name: tool, command: [cat]`:                                              true,
		`name: tool, command: [sh, -c, "exec cat\n"]`:                             true,
		`name: tool, command: [cat], lifecycle: {preStop: {sleep: {seconds: 5}}}`: true,
		`name: named, command: [sh, -c, "server && cat"]`:                         true,
		`name: tool, command: [sh, -c, "server && cat"]`:                          false,
		`name: tool, command: [cat], ` + preStop:                                  false,
		`name: named, args: [cat]`:                                                false,
		`name: tool, image: postgres`:                                             false,
	} {
		pod := podOf(t, "", stockAgent, "{"+tool+"}")
		pod.SetAnnotations(map[string]string{"jnlp-launcher/wrap": "named"})
		_, got, err := unstructured.NestedInt64(apply(t, p, pod).Object, "spec", "terminationGracePeriodSeconds")
		if err != nil || got != raised {
			t.Errorf("%s: raised is %t (%v)", tool, got, err)
		}
	}
}

func TestACostlyPodIsSkippedAndSaysSo(t *testing.T) {
	containers := []string{stockAgent}
	for i := range 8 {
		script := strings.Repeat("echo a long line of a long script\n", 235) + "sleep 99d"
		containers = append(containers, fmt.Sprintf("{name: c%d, command: [sh, -c, %q]}", i, script))
	}
	pod := podOf(t, "", containers...)
	result, err := compile(t, "").Apply(t.Context(), pod)
	if err == nil || !strings.Contains(err.Error(), "cost limit") {
		t.Fatalf("the pod is not too costly: %v", err)
	}
	status := result.GetLabels()["jnlp-launcher/status"]
	outcome := result.GetAnnotations()["jnlp-launcher/containers"]
	if status != "skipped" || !strings.Contains(outcome, "too costly") {
		t.Errorf("the pod is %s (%s)", status, outcome)
	}
	if diff := cmp.Diff(pod.Object["spec"], result.Object["spec"]); diff != "" {
		t.Errorf("a skipped pod is changed:\n%s", diff)
	}
}
