//go:build e2e

package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// lastRelease is the commit of the chart and the image that users have.
const lastRelease = "c2fa934"

// loadLastRelease loads that release's injector image, with the tag "old", and returns the path of its chart.
func loadLastRelease(t *testing.T) string {
	t.Helper()
	dir := workDir(lastRelease)
	const script = `
		[ ! -d "$1" ] || exit 0
		mkdir -p "$1/root"
		git -C "$0" archive "$2" | tar -x -C "$1"
		cp "$3" "$1/root/jnlp-launcher"
		printf 'FROM scratch\nCOPY jnlp-launcher /\nUSER 65532\nENTRYPOINT ["/jnlp-launcher"]\n' > "$1/root/Dockerfile"`
	check(t, rig.Run("sh", "-ec", script, rig.Root(""), dir, lastRelease, rig.Bin(lastRelease)))
	const image = "localhost/jnlp-launcher-injector:old"
	_, err := rig.Output(docker("build", "--network=none", "-t", image, dir+"/root"))
	check(t, err)
	check(t, pipe(docker("save", image), exec.Command("ctr", "images", "import", "-")))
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

func TestABadUpgradeChangesNothing(t *testing.T) {
	install(t)
	loadLastRelease(t)
	for value, wanted := range map[string][]string{
		"settings.LAUNCHER_CONNECT_TIMEOUT=5mn": {"settings-not-valid-see-log", "InvalidConfig: LAUNCHER_CONNECT_TIMEOUT=", "5mn"},
		"image.tag=typo":                        {"image-missing-or-too-old"},
		"image.tag=old":                         {"image-missing-or-too-old"},
	} {
		before := specOf(t, dryRun(t, spec(stockPod)))
		began := time.Now()
		out, err := rig.Output(helmCommand("upgrade", release, chart(), "--reuse-values", "--set="+value))
		if err == nil {
			t.Fatalf("the upgrade with %s has succeeded", value)
		}
		t.Logf("measured: the upgrade with %s failed after %s", value, time.Since(began).Round(time.Second))
		contains(t, out, wanted...)
		if after := specOf(t, dryRun(t, spec(stockPod))); after != before {
			t.Errorf("after %s a pod is\n%s\nand not\n%s", value, after, before)
		}
	}
	upgrade(t, "--set=settings.LAUNCHER_CONNECT_TIMEOUT=5m")
	awaitPod(t, spec(stockPod), `"5m"`)
}

func TestTheCheckRunsWhereAnAgentCan(t *testing.T) {
	needNode(t)
	run := func(command string) {
		_, err := kubectl("", strings.Fields(command)...)
		check(t, err)
	}
	run("label namespace " + namespace + " pod-security.kubernetes.io/enforce=restricted")
	defer run("label namespace " + namespace + " pod-security.kubernetes.io/enforce-")
	run("create quota small --hard=limits.cpu=512m,limits.memory=512Mi,requests.cpu=512m,requests.memory=512Mi")
	defer run("delete quota small")
	run("wait quota/small --for=jsonpath={.status.used}")
	watch, err := rig.Start(kubectlCommand("get", "pods", "--watch", "-o",
		`jsonpath={.metadata.name} {.spec.imagePullSecrets}{"\n"}`))
	check(t, err)
	defer watch.Stop()

	uninstallLater(t)
	notes := helm(t, "install", release, chart(), "--set=injection.enabled=true,imagePullSecrets={registry}",
		"--set=image.repository=localhost/jnlp-launcher-injector,image.tag=test,settings.LAUNCHER_CA_FILE=/ca.pem")
	contains(t, notes, "WARNING: LAUNCHER_CA_FILE names a path that the chart does not mount")
	check(t, watch.Await(`settings-not-valid.*"name":"registry"`))
	helm(t, "test", release)
}
