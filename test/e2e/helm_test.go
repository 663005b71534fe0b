//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	injected = "/.jnlp-launcher/jnlp-launcher"
	stockPod = `containers: [{name: jnlp, image: STOCK_AGENT}]`
	release  = "jnlp-launcher"
)

func helmCommand(verb string, args ...string) *exec.Cmd {
	return exec.Command("helm", slices.Concat([]string{verb, "-n", namespace}, args)...)
}

func helm(tb testing.TB, verb string, args ...string) string {
	tb.Helper()
	out, err := rig.Output(helmCommand(verb, args...))
	check(tb, err)
	return out
}

func chart() string {
	return rig.Root("deploy/chart")
}

// inject turns injection on for the test, by the README's own commands with the registry and the namespace filled in.
func inject(tb testing.TB) {
	tb.Helper()
	needNode(tb)
	readme, err := os.ReadFile(rig.Root("README.md"))
	check(tb, err)
	commands := regexp.MustCompile(`(?m)^helm (.*\\\n)*.*`).FindAllString(string(readme), -1)
	if len(commands) != 2 {
		tb.Fatalf("the README has the commands %q", commands)
	}
	uninstallLater(tb)
	here := strings.NewReplacer("jenkins-agents", namespace, "registry.example.com", "localhost", "tag=1", "tag=test")
	for _, command := range commands {
		cmd := exec.Command("sh", "-c", here.Replace(command))
		cmd.Dir = rig.Root("")
		if _, err := rig.Output(cmd); err != nil {
			pods, _ := kubectl("", "describe", "pods")
			tb.Fatal(err, pods)
		}
	}
}

// install installs the chart with injection on, and with further arguments. It waits until pods get a status.
func install(tb testing.TB, args ...string) (notes string) {
	tb.Helper()
	needNode(tb)
	uninstallLater(tb)
	notes = helm(tb, "install", append([]string{
		release, chart(), "--wait", "--set=serviceAccounts={default},injection.enabled=true",
		"--set=image.repository=localhost/jnlp-launcher-injector,image.tag=test",
	}, args...)...)
	awaitPod(tb, spec(stockPod), "jnlp-launcher/status")
	return notes
}

func upgrade(tb testing.TB, args ...string) (notes string) {
	tb.Helper()
	return helm(tb, "upgrade", append([]string{release, chart(), "--reuse-values", "--wait"}, args...)...)
}

func uninstallLater(tb testing.TB) {
	tb.Helper()
	tb.Cleanup(func() {
		helm(tb, "uninstall", release)
		check(tb, rig.Eventually(func() error {
			if strings.Contains(dryRun(tb, spec(stockPod)), "jnlp-launcher/status") {
				return errors.New("the API server still injects")
			}
			return nil
		}))
	})
}

// awaitPod waits until the API server would make a pod with some text in it, and returns that pod.
func awaitPod(tb testing.TB, template, text string) (admitted string) {
	tb.Helper()
	check(tb, rig.Eventually(func() error {
		if admitted = dryRun(tb, template); !strings.Contains(admitted, text) {
			return fmt.Errorf("no %q in:\n%s", text, admitted)
		}
		return nil
	}))
	return admitted
}

// dryRun returns the pod that the API server would make of a template.
func dryRun(tb testing.TB, template string) string {
	tb.Helper()
	admitted, err := kubectl(complete(tb, "dry", template), "create", "--dry-run=server", "-o", "json", "-f", "-")
	check(tb, err)
	return admitted
}

// withMetadata gives a template from spec some metadata.
func withMetadata(template, fields string) string {
	return strings.Replace(template, "kind: Pod,", "kind: Pod, metadata: {"+fields+"},", 1)
}

// api sends requests to the API server much faster than kubectl can.
type api struct {
	testing.TB
}

func newAPI(tb testing.TB) api {
	tb.Helper()
	proxy, err := rig.Start(exec.Command("kubectl", "proxy", "--port=18001"))
	check(tb, err)
	tb.Cleanup(proxy.Stop)
	check(tb, proxy.Await("Starting to serve"))
	return api{tb}
}

// dryRun asks for the creation of a pod, which is given in YAML. The answer is that pod, or why it is refused.
func (a api) dryRun(pod string) (admitted bool, answer string) {
	a.Helper()
	url := "http://127.0.0.1:18001/api/v1/namespaces/" + namespace + "/pods?dryRun=All"
	response, err := http.Post(url, "application/yaml", strings.NewReader("---\n"+pod))
	if err != nil {
		return false, err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return err == nil && response.StatusCode == http.StatusCreated, string(body)
}

// agentPod is a small pod that gets injected.
func agentPod(name, labels string) string {
	const container = `{name: jnlp, image: STOCK_AGENT, env: [{name: JENKINS_SECRET, value: s}]}`
	tools := `{name: tools, image: BUSYBOX, command: [sh, -c, "echo ready; sleep 99d"]}`
	return withMetadata(spec("containers: ["+container+", "+tools+"]"), "name: "+name+", labels: {"+labels+"}")
}
