package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// randomScript returns a shell script that ends in words that may or may not be a command that waits.
func randomScript(r *rand.Rand) string {
	pick := func(choices ...string) string {
		return choices[r.IntN(len(choices))]
	}
	var script strings.Builder
	for range r.IntN(4) {
		script.WriteString(pick(
			"echo one", "echo two >/dev/null", "true", "false", "A=1", "(echo three)", "{ echo four; }",
			"echo 'a; b'", `echo "c && d"`, `echo e\;`, "echo $(echo f)", "echo `echo g`", "echo h#i", "echo ${#A}",
			"if true; then echo j; fi", "for k in 1 2; do echo $k; done", "# a comment", "echo l # it's a comment",
			"echo '", `echo "`, "echo $(true", "echo `true", "if true; then true", "{ true", "(true", "echo ${A:-m",
			"true <<END\nn\nEND", "true <<END", "true <<-'END'\n\to", "trap 'echo p' EXIT", "exec </dev/null",
		))
		script.WriteString(pick(";", "; ", " && ", "\n", "\n", " &&\n", " | ", " |\n", " || ", " ||\n", " \\\n", " ", "\n\n  "))
	}
	script.WriteString(pick("", "", "", "exec ", "! ", "A=2 ", "echo ", "not"))
	script.WriteString(pick("cat", "sleep 99d", "sleep infinity", "tail -f /dev/null", "cat file", "sleep $A"))
	script.WriteString(pick("", "", "", "\n", ";", " ", "; echo q", " >/dev/null", " | true"))
	return script.String()
}

// The policy may change a script only if a real shell then does the same as before, with the sidecar for the waiting.
func TestAChangedScriptDoesTheSame(t *testing.T) {
	p := compile(t, "")
	// The stand-ins print that they ran, and whether the shell itself has started them with its own input.
	bin := t.TempDir()
	for _, name := range []string{"cat", "sleep", "tail", "jnlp-init"} {
		standIn := "#!/bin/sh\nread -r line\necho \"waits, with the input: $line\"\n"
		if err := os.WriteFile(filepath.Join(bin, name), []byte(standIn), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	run := func(shell, script string) string {
		cmd := exec.Command(shell, "-c", strings.ReplaceAll(script, "/.jnlp-init/", bin+"/"))
		cmd.Env = []string{"PATH=" + bin}
		cmd.Stdin = strings.NewReader("the container's\n")
		out, err := cmd.Output()
		return fmt.Sprintf("%q, %v", out, err)
	}

	const scripts = 1000
	changed := 0
	for seed := range uint64(scripts) {
		before := randomScript(rand.New(rand.NewPCG(seed, 0)))
		after := scriptOf(t, apply(t, p, podWithScript(t, before)))
		if after == before {
			continue
		}
		changed++
		for _, shell := range []string{"sh", "bash"} {
			want, got := run(shell, before), run(shell, after)
			if got != want {
				t.Errorf("seed %d, %s:\n%q gives %s\n%q gives %s", seed, shell, before, want, after, got)
			}
			if strings.Contains(got, "waits") && !strings.Contains(got, `input: the container's\n", <nil>`) {
				t.Errorf("seed %d, %s: the sidecar is not the last command of %q: %s", seed, shell, after, got)
			}
		}
	}
	if changed < scripts/20 {
		t.Errorf("only %d of %d scripts were changed", changed, scripts)
	}
}

// The API server stops an expression that costs too much, and the pod is then not injected at all.
func TestLargePodsStayWithinTheCostLimit(t *testing.T) {
	script := strings.Repeat("echo a long line of a long script\n", 240) + "sleep 99d"
	pod := podWithScript(t, script)
	containers, _, _ := unstructured.NestedSlice(pod.Object, "spec", "containers")
	for i := range 30 {
		other := parse(t, fmt.Sprintf("name: c%d\ncommand: [sh, -c, %q]", i, script[len(script)-1029:]))
		containers = append(containers, other.Object)
	}
	if err := unstructured.SetNestedSlice(pod.Object, containers, "spec", "containers"); err != nil {
		t.Fatal(err)
	}
	annotation := apply(t, compile(t, ""), pod).GetAnnotations()["jnlp-launcher/containers"]
	if sidecars := strings.Count(annotation, "=sidecar"); sidecars != 31 {
		t.Errorf("%d of 31 sidecars: %s", sidecars, annotation)
	}
}

func podWithScript(t *testing.T, script string) *unstructured.Unstructured {
	t.Helper()
	quoted, err := json.Marshal(script)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, `
metadata: {name: build}
spec:
  containers:
    - {name: tool, command: [sh, -c], args: [`+string(quoted)+`]}
    - {name: jnlp, env: [{name: JENKINS_SECRET}]}`)
}

func scriptOf(t *testing.T, pod *unstructured.Unstructured) string {
	t.Helper()
	containers, _, _ := unstructured.NestedSlice(pod.Object, "spec", "containers")
	args, _, err := unstructured.NestedStringSlice(containers[0].(map[string]any), "args")
	if err != nil {
		t.Fatal(err)
	}
	return args[0]
}
