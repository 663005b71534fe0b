//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// lastRelease is the commit of the chart and the images that users have.
const lastRelease = "e90c187"

// lastReleaseDir returns a directory with that release's files.
func lastReleaseDir(t *testing.T) string {
	t.Helper()
	dir := workDir(lastRelease)
	check(t, rig.Run("sh", "-ec", `[ -d "$1" ] || { mkdir "$1"; git -C "$0" archive "$2" | tar -x -C "$1"; }`, rig.Root(""), dir, lastRelease))
	return dir
}

// loadProgram loads an image that holds one program.
func loadProgram(t *testing.T, image, name, binary string) {
	t.Helper()
	dir := t.TempDir()
	dockerfile := "FROM scratch\nCOPY " + name + " /\nUSER 65532\nENTRYPOINT [\"/" + name + "\"]\n"
	check(t, os.WriteFile(dir+"/Dockerfile", []byte(dockerfile), 0o600))
	check(t, rig.Run("cp", binary, dir+"/"+name))
	_, err := rig.Output(docker("build", "--network=none", "-t", image, dir))
	check(t, err)
	check(t, pipe(docker("save", image), exec.Command("ctr", "images", "import", "-")))
}

// loadLastRelease loads that release's two images, with the tag "old", and returns the path of its chart.
func loadLastRelease(t *testing.T) string {
	t.Helper()
	dir := lastReleaseDir(t)
	webhook := dir + "/jnlp-webhook"
	if _, err := os.Stat(webhook); err != nil {
		check(t, rig.Run("env", "CGO_ENABLED=0", "go", "build", "-C", dir+"/webhook", "-trimpath", "-buildvcs=false", "-o", webhook))
		loadProgram(t, "localhost/jnlp-launcher-webhook:old", "jnlp-webhook", webhook)
		loadProgram(t, "localhost/jnlp-launcher-injector:old", "jnlp-launcher", rig.Bin(lastRelease))
	}
	return dir + "/deploy/chart"
}

func TestTheLastReleaseUpgrades(t *testing.T) {
	needNode(t)
	oldChart := loadLastRelease(t)
	const values = "--set=injection.enabled=true,injection.agentImages={corp/builder},serviceAccounts={default}," +
		"image.repository=localhost/jnlp-launcher-injector"
	template := spec(`containers: [{name: jnlp, image: "` + otherImage + `"}]`)
	for name, keep := range map[string]string{"with its values": values, "reusing them": "--reuse-values"} {
		t.Run(name, func(t *testing.T) {
			uninstallLater(t)
			helm(t, "install", release, oldChart, values, "--set=image.tag=old")
			awaitPod(t, template, "injector:old")
			helm(t, "upgrade", release, chart(), keep, "--set=image.tag=test")
			if admitted := awaitPod(t, template, "injector:test"); strings.Contains(admitted, "JENKINS_JAVA_BIN") {
				t.Errorf("the launcher does not replace the entrypoint as before:\n%s", admitted)
			}
			contains(t, dryRun(t, spec(stockPod)), "jnlp=skipped")
			start(t, "upgraded", template).connected()
		})
	}
}

func TestAnUpgradeMovesTheWebhookAndItsKey(t *testing.T) {
	s := newSite(t, "moving")
	pod := agentPod("build", "")
	s.helm("install", loadLastRelease(t), withImage, useWebhook, "--set=image.tag=old", "--wait")
	s.awaitPod(pod, "injector:old")
	oldAuthority := s.kubectl("", "get", "secret", "moving-webhook", "-o", `go-template={{index .data "ca.crt" | base64decode}}`)

	ctx, stop := context.WithCancel(t.Context())
	var creating sync.WaitGroup
	defer creating.Wait()
	defer stop()
	creating.Go(func() {
		var all, plain int
		for ; ctx.Err() == nil; all++ {
			admitted, err := s.tryKubectl(pod, "create", "--dry-run=server", "-o=json", "-f", "-")
			if err != nil {
				t.Errorf("a pod is refused: %v", err)
			}
			if !strings.Contains(admitted, "injector:") {
				plain++
			}
		}
		t.Logf("measured: %d of %d pods were admitted without the launcher", plain, all)
	})
	s.helm("upgrade", chart(), "--reuse-values", "--set=image.tag=test", "--wait")
	s.awaitPod(pod, "injector:test")
	stop()

	if left := s.kubectl("", "get", "secrets,services,deployments", "-o=name"); strings.Contains(left, "webhook") {
		t.Errorf("the agents' namespace still has:\n%s", left)
	}
	contains(t, s.kubectl("", "get", "service", "moving-webhook", "-n", "moving-system"), "443")
	trusted := s.kubectl("", "get", "mutatingwebhookconfigurations", "-o",
		`go-template={{range .items}}{{range .webhooks}}{{.clientConfig.caBundle | base64decode}}{{end}}{{end}}`)
	if strings.Contains(trusted, oldAuthority) || !strings.Contains(trusted, "CERTIFICATE") {
		t.Errorf("the API server trusts:\n%s", trusted)
	}
	// Helm keeps each manifest in a Secret in the agents' namespace.
	stored, err := rig.Output(exec.Command("helm", "get", "all", s.name, "-n", s.name))
	check(t, err)
	if key := regexp.MustCompile(`tls\.key|PRIVATE KEY`).FindString(stored); key != "" {
		t.Errorf("the release holds a %s", key)
	}

	s.helm("rollback", "--wait")
	s.awaitPod(pod, "injector:old")
}

func TestAReleaseWithHooksMovesToAnotherNamespace(t *testing.T) {
	s := newSite(t, "first-home")
	values := []string{chart(), withImage, useWebhook, "--wait", `--set=hooks.cleanup.bye\.sh=echo bye,injection.checks=false,webhook.replicas=1`}
	s.helm("install", values...)
	s.helm("uninstall")

	// It keeps its name, its agents and the webhook's namespace. What the first has left belongs to no one now.
	other := newSite(t, "second-home")
	again := append([]string{"-n", other.name, "--set=agentNamespaces={first-home},webhook.namespace=first-home-system"}, values...)
	s.helm("install", again...)
	defer s.helm("uninstall", "-n", other.name)
	s.helm("upgrade", again...)
	files := strings.TrimSpace(s.kubectl("", "get", "configmaps", "-l", "jnlp-launcher/files", "-o", "jsonpath={..name}"))
	s.awaitPod(agentPod("build", ""), `"name": "`+files+`"`)
}
