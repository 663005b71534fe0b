//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// randomPod returns a pod in YAML, with the fields that the policy reads. Some are not valid.
func randomPod(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	maybe := func(choices ...string) string { return pick("", pick(choices...)+",") }
	container := func(name, extra string) string {
		return "{name: " + pick(name, name, name, name, name, name, name, "jnlp-launcher") + ", " + extra +
			"image: " + pick("jenkins/inbound-agent", "r:5000/jenkins/inbound-agent:1", "docker:dind", "maven", "r/jnlp-launcher-dind:1") + "," +
			maybe("command: [cat]", "command: [sleep]", "command: [/bin/sleep, 99d]", "command: [tail, -f, /dev/null]", "command: [jenkins-agent, x]", "command: [jnlp-launcher, sidecar]", `command: [""]`, "command: []",
				"command: [sh, -c]", `command: [bash, -c, "a && sleep 9"]`, "command: [dockerd]") +
			maybe("args: [infinity]", "args: []", "args: [cat]", "args: [sleep, 1d]", `args: ["$(X)", "'"]`, "tty: true") +
			maybe("resources: {}", "resources: {requests: {cpu: 1m}}", "resources: {limits: {memory: 1Gi, ephemeral-storage: 1Gi, example.com/gpu: 1}}", "resources: {limits: {cpu: 2, hugepages-2Mi: 2Mi}}") +
			maybe("envFrom: [{configMapRef: {name: c}}]", "livenessProbe: {exec: {command: [pidof, sleep]}}", "lifecycle: {preStop: {exec: {command: [a]}}}") +
			maybe("volumeMounts: []", "volumeMounts: [{name: v, mountPath: /.jnlp-init}]", "volumeMounts: [{name: v, mountPath: /.jnlp-launcher}]", "volumeMounts: [{name: v, mountPath: /.jnlp-launcher-state/a}]", "volumeMounts: [{name: v, mountPath: /w}]") +
			"securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, " + maybe("runAsUser: 1000", "readOnlyRootFilesystem: true") + "}}"
	}
	env := func(first string) string {
		return "env: [" + first + maybe("{name: LAUNCHER_STATE_DIR, value: /s}", "{name: JNLP_LAUNCHER}", "{name: JENKINS_AGENT_WORKDIR}",
			"{name: JENKINS_JAVA_BIN, value: /java}", "{name: LAUNCHER_JAVA_BIN, value: /java}, {name: JENKINS_JAVA_BIN}", "{name: LAUNCHER_HOOKS_DIR}",
			"{name: LAUNCHER_STATE_DIR, valueFrom: {fieldRef: {fieldPath: metadata.name}}}") + "],"
	}
	containers := []string{container("jnlp", env(pick("{name: JENKINS_SECRET, value: s},", "{name: JENKINS_SECRET, valueFrom: {secretKeyRef: {name: s, key: k}}},")))}
	for i := range r.IntN(5) {
		containers = append(containers, container(fmt.Sprint("c", i), pick("", env(""))))
	}
	r.Shuffle(len(containers), func(i, j int) { containers[i], containers[j] = containers[j], containers[i] })
	return "{apiVersion: v1, kind: Pod, metadata: {name: random, labels: {LABEL}," +
		maybe(`annotations: {jnlp-launcher/wrap: "c0, c1"}`, `annotations: {jnlp-launcher/wrap: "jnlp,,init"}`) +
		"}, spec: {containers: [" + strings.Join(containers, ",") + "]," +
		maybe("initContainers: []", "initContainers: ["+container("init", "")+"]", "initContainers: ["+container("native", "restartPolicy: Always,")+"]") +
		pick("", "volumes: [{name: v, emptyDir: {}}],", "volumes: [{name: v, emptyDir: {}}],", "volumes: [{name: v, emptyDir: {}}, {name: jnlp-launcher-state, emptyDir: {}}],") +
		maybe("securityContext: {runAsUser: 0}", "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}", "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}") +
		maybe("os: {name: linux}", "os: {name: windows}", "nodeSelector: {a: b}", "affinity: {nodeAffinity: {}}", "shareProcessNamespace: true", "hostUsers: false", "resources: {limits: {memory: 8Gi}}") +
		maybe("restartPolicy: Never", "tolerations: [{operator: Exists}]", "terminationGracePeriodSeconds: 0") +
		maybe("automountServiceAccountToken: false") + "}}"
}

// Each pod is sent twice as a dry run: with the opt-out label, and without it.
func TestInjectionRefusesNoPod(t *testing.T) {
	inject(t)
	server := newAPI(t)
	create := func(pod, label string) (admitted bool, answer string) {
		return server.dryRun(strings.Replace(pod, "LABEL", label, 1))
	}
	failedBefore := policyFailures(t)
	const pods = 3000
	defer func() { _, _ = kubectl("", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce-") }()
	valid, changed := 0, 0
	for seed := range uint64(pods) {
		if seed == pods*2/3 {
			_, err := kubectl("", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
			check(t, err)
		}
		pod := randomPod(rand.New(rand.NewPCG(seed, 0)))
		const optOut = `jnlp-launcher/inject: "false"`
		if admitted, _ := create(pod, optOut); !admitted {
			continue
		}
		valid++
		admitted, answer := create(pod, "")
		if admitted && strings.Contains(answer, `"JNLP_LAUNCHER","value":"/.jnlp`) {
			changed++
		} else if !admitted {
			if still, _ := create(pod, optOut); still { // the namespace's label may just have taken effect
				t.Fatalf("seed %d is refused: %s\n%s", seed, answer, pod)
			}
		}
	}
	t.Logf("measured: of %d pods, %d are valid and %d of those were injected", pods, valid, changed)
	if failed := policyFailures(t); changed < pods/10 || failed != failedBefore {
		t.Errorf("too few were injected, or the policy has failed: %s", failed)
	}
}

// policyFailures returns the API server's counts of expressions that have failed, which failurePolicy hides.
func policyFailures(t *testing.T) string {
	t.Helper()
	failures := regexp.MustCompile(`(?m)^apiserver_mutating_admission_policy_check_total\{.*error_type="[^n].*`)
	return strings.Join(failures.FindAllString(mustRun(t, "get", "--raw", "/metrics"), -1), "\n")
}

func TestACostlyPodGetsItsLabel(t *testing.T) {
	needNode(t)
	containers := "{name: jnlp, image: STOCK_AGENT}"
	for i := range 8 {
		script := strings.Repeat("echo a long line of a long script\n", 235) + "sleep 99d"
		containers += fmt.Sprintf(", {name: c%d, image: BUSYBOX, command: [sh, -c, %q]}", i, script)
	}
	for _, method := range []string{"policy", "webhook"} {
		t.Run(method, func(t *testing.T) {
			if method == "policy" {
				needPolicyAPI(t)
			}
			install(t, "--set=injection.method="+method)
			admitted := awaitPod(t, spec("containers: ["+containers+"]"), "too costly")
			contains(t, admitted, `"jnlp-launcher/status": "skipped"`)
		})
	}
}
