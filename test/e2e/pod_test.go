//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func contains(tb testing.TB, text string, wanted ...string) {
	tb.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			tb.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func kubectlCommand(args ...string) *exec.Cmd {
	return exec.Command("kubectl", append([]string{"-n", namespace}, args...)...)
}

func kubectl(input string, args ...string) (string, error) {
	cmd := kubectlCommand(args...)
	if strings.HasPrefix(input, "{") && !json.Valid([]byte(input)) {
		input = "---\n" + input // kubectl 1.30 takes YAML that starts with a brace for JSON
	}
	cmd.Stdin = strings.NewReader(input)
	return rig.Output(cmd)
}

// pod is a pod, and all that a watcher has seen of it.
type pod struct {
	testing.TB
	name    string
	watcher *rig.Process
}

// complete does to a pod template what the Kubernetes plugin does: it gives it a
// name, a workspace in every container, and the agent its variables.
func complete(tb testing.TB, name, template string, env ...string) string {
	tb.Helper()
	patch := func(document, patch string) string {
		tb.Helper()
		patched, err := kubectl(document, "patch", "--local", "-f", "-", "-o", "json", "-p", patch)
		check(tb, err)
		return patched
	}
	document := patch(template, `{"metadata": {"name": "`+name+`"}}`)
	var parsed struct {
		Spec struct {
			Containers []struct{ Name, WorkingDir string }
		}
	}
	check(tb, json.Unmarshal([]byte(document), &parsed))
	values, workDir := map[string]string{}, "/home/jenkins/agent"
	for _, c := range parsed.Spec.Containers {
		if c.Name == "jnlp" {
			workDir = cmp.Or(c.WorkingDir, workDir)
		}
	}
	for _, pair := range append([]string{
		"JENKINS_URL=http://" + controller + ":8080/", "JENKINS_SECRET=" + standin.Secret, "JENKINS_NAME=" + name, "JENKINS_AGENT_NAME=" + name,
		"JENKINS_AGENT_WORKDIR=" + workDir, "REMOTING_OPTS=-noReconnectAfter 1d",
	}, env...) {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	var variables, containers []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, fmt.Sprintf("{name: %s, value: %q}", key, values[key]))
	}
	for _, c := range parsed.Spec.Containers {
		addition := "volumeMounts: [{name: workspace-volume, mountPath: " + cmp.Or(c.WorkingDir, workDir) + "}]"
		if c.Name == "jnlp" {
			addition += ", env: [" + strings.Join(variables, ", ") + "]"
		}
		containers = append(containers, "{name: "+c.Name+", "+addition+"}")
	}
	return patch(document, "spec: {restartPolicy: Never, volumes: [{name: workspace-volume, emptyDir: {}}], containers: ["+strings.Join(containers, ", ")+"]}")
}

// start creates a pod from a template. env goes to the agent's container.
func start(tb testing.TB, name, template string, env ...string) *pod {
	tb.Helper()
	return create(tb, name, complete(tb, name, template, env...))
}

// create creates a pod from a complete manifest.
func create(tb testing.TB, name, manifest string) *pod {
	tb.Helper()
	watcher, err := rig.Start(kubectlCommand("get", "--raw", "/api/v1/namespaces/"+namespace+"/pods?watch=1&fieldSelector=metadata.name="+name))
	check(tb, err)
	p := &pod{TB: tb, name: name, watcher: watcher}
	tb.Cleanup(func() {
		if tb.Failed() {
			log, _ := kubectl("", "logs", "--all-containers", "--prefix", "--tail=20", name)
			tb.Log(log, p.events())
		}
		watcher.Stop()
		_, _ = kubectl("", "delete", "pod", name, "--grace-period=1", "--ignore-not-found")
	})
	_, err = kubectl(manifest, "create", "-f", "-")
	check(tb, err)
	return p
}

// spec returns a template around the given fields of a pod's spec.
func spec(fields string) string {
	return "{apiVersion: v1, kind: Pod, spec: {" + strings.NewReplacer("AGENT_IMAGE", agentImage, "DIND_IMAGE", dindImage, "NODE_IMAGE", cmp.Or(nodeImage, "/dev/null"), "STOCK_AGENT", stockImage, "STOCK_DIND", stockDind, "BUSYBOX", "localhost/busybox:test").Replace(fields) + "}}"
}

const agentOnly = `serviceAccountName: jenkins-agent, containers: [{name: jnlp, image: AGENT_IMAGE}]`

// badTunnel makes an agent fail soon. The cluster has no DNS, which is a fault that may pass.
func badTunnel() []string {
	return []string{"JENKINS_TUNNEL=jenkins-service-bad:50000", "LAUNCHER_CONNECT_TIMEOUT=2s", "LAUNCHER_REPLACE_TIMEOUT=0"}
}

// follow streams a container's log, which then outlives the pod.
func (p *pod) follow(container string) *rig.Process {
	p.Helper()
	check(p, rig.Eventually(func() error { _, err := kubectl("", "logs", "--tail=1", p.name, container); return err }))
	log, err := rig.Start(kubectlCommand("logs", "-f", p.name, container))
	check(p, err)
	p.Cleanup(log.Stop)
	return log
}

func (p *pod) connected() *rig.Process {
	p.Helper()
	log := p.follow("jnlp")
	check(p, log.Await("is connected"))
	return log
}

// kubectlNoise is a line that kubectl 1.30 logs now and then, when a command answers quickly.
var kubectlNoise = regexp.MustCompile(`(?m)^E\d+ .* Unknown stream id \d, discarding message\n`)

func (p *pod) exec(container, script string) string {
	p.Helper()
	out, err := kubectl("", "exec", p.name, "-c", container, "--", "sh", "-ec", script)
	check(p, err)
	return kubectlNoise.ReplaceAllString(out, "")
}

func (p *pod) force() {
	p.Helper()
	_, err := kubectl("", "delete", "pod", p.name, "--grace-period=0", "--force")
	check(p, err)
}

// delete deletes the pod with its own grace, and returns how long it stayed.
func (p *pod) delete() time.Duration {
	p.Helper()
	cmd, err := rig.Start(kubectlCommand("delete", "pod", p.name, "--wait=false"))
	check(p, err)
	check(p, p.watcher.Await(`"deletionTimestamp"`))
	began := time.Now()
	p.gone()
	took := time.Since(began).Round(100 * time.Millisecond)
	check(p, cmd.Exits(0))
	return took
}

func (p *pod) gone() {
	p.Helper()
	check(p, p.watcher.Await(`^{"type":"DELETED".*\n`))
}

type termination struct {
	ExitCode        int
	Reason, Message string
}

// terminated returns how a container ended, if the watcher saw that before the pod's deletion.
func (p *pod) terminated(container string) (termination, error) {
	stdout, _ := p.watcher.Output()
	for events := json.NewDecoder(strings.NewReader(stdout)); ; {
		var event struct {
			Type   string
			Object struct {
				Status struct {
					ContainerStatuses []struct {
						Name  string
						State struct{ Terminated *termination }
					}
				}
			}
		}
		if err := events.Decode(&event); err != nil || event.Type == "DELETED" {
			return termination{}, errors.Join(io.EOF, fmt.Errorf("the watcher has not seen %s terminate", container))
		}
		for _, status := range event.Object.Status.ContainerStatuses {
			if status.Name == container && status.State.Terminated != nil {
				return *status.State.Terminated, nil
			}
		}
	}
}

// exited waits for a container's exit code.
func (p *pod) exited(container string, code int) (end termination) {
	p.Helper()
	check(p, rig.Eventually(func() (err error) { end, err = p.terminated(container); return err }))
	if end.ExitCode != code {
		p.Errorf("%s ended with %+v, not %d", container, end, code)
	}
	return end
}

// events returns the pod's Warning Events.
func (p *pod) events() string {
	out, _ := kubectl("", "get", "events", "--field-selector", "type=Warning,involvedObject.name="+p.name,
		"-o", `jsonpath={range .items[*]}{.source.component} {.reason}: {.message}{"\n"}{end}`)
	return out
}

// leftItsCause waits for the pod to go, and for its one Event.
func (p *pod) leftItsCause(reason string) {
	p.Helper()
	if p.gone(); strings.Count(p.events(), "jnlp-launcher "+reason+": ") != 1 {
		p.Errorf("not one Event with %s in:\n%s", reason, p.events())
	}
}
