//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// inPlaceOfKind lets the tutorial's commands run on the test cluster, which exists already and can pull no image.
// Nor has it a DNS that could say that a name does not exist, so its pods would be replaced.
const inPlaceOfKind = `
	kind() {
		[ "$1" != load ] || command "$DOCKER" save "${@:3}" | ctr images import - >/dev/null
	}
	docker() {
		command "$DOCKER" "$@" --quiet --network=host --build-arg=GO_IMAGE=localhost/go-base:test --build-arg=BUSYBOX=` + stockDind + `
	}
	trap 'helm uninstall jnlp-launcher -n tutorial; kubectl delete namespace tutorial --wait=false' EXIT
`

// The output that the tutorial shows must be there too. In it, "..." stands for anything.
func TestTheTutorial(t *testing.T) {
	needNode(t)
	if cluster.Quick() {
		t.Skip("the tutorial compiles in Docker, which E2E_QUICK leaves out")
	}
	page, err := os.ReadFile(rig.Root("docs/tutorial/first-pod.md"))
	check(t, err)
	script, shown := inPlaceOfKind, ""
	for _, block := range regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			script += block[2]
		} else {
			shown += block[2]
		}
	}
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", "exec 2>&1\n"+script)
	cmd.Dir = workDir("context")
	cmd.Env = docker().Env
	cmd.Env = append(cmd.Env, "DOCKER="+rig.DockerClient())
	output, err := rig.Output(cmd)
	check(t, err)

	if strings.Count(shown, "\n") < 10 {
		t.Fatalf("the tutorial shows only:\n%s", shown)
	}
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(strings.Fields(line), " ")), `\.\.\.`, ".*")
		if !regexp.MustCompile(strings.ReplaceAll(pattern, " ", " +")).MatchString(output) {
			t.Errorf("the commands do not print %q", line)
		}
	}
	if t.Failed() {
		t.Log(output)
	}
}
