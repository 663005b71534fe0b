//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	injectorImage = cluster.InjectorImage
	dindImage     = cluster.DindImage
	webhookImage  = cluster.WebhookImage
	stockImage    = cluster.StockImage
	stockDind     = cluster.StockDind
	javaHome      = cluster.JavaHome
	nodeSocket    = cluster.NodeSocket
)

var (
	onNode  = cluster.OnNode
	workDir = cluster.WorkDir
	docker  = cluster.Docker
	pipe    = cluster.Pipe
)

// writeArchive makes an agent image without Docker, for another cluster.
func writeArchive(path string) error {
	dir, err := os.MkdirTemp("", "image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := cluster.AgentBase(dir + "/root")
	r.Copy(rig.Bin("jnlp-launcher"), "/usr/local/bin/jnlp-launcher")
	r.Do(os.Symlink(javaHome+"/bin/java", r.Dir+"/usr/local/bin/java")) // this image has no JAVA_HOME
	archive, err := cluster.Minicluster("pack", agentImage, r.Dir, "jnlp-launcher").Output()
	return errors.Join(r.Err, err, os.WriteFile(path, archive, 0o644))
}

func TestImages(t *testing.T) {
	needNode(t)
	inspect := func(image, format string) string {
		out, err := rig.Output(docker("inspect", "-f", format, image))
		check(t, err)
		return strings.TrimSpace(out)
	}
	for image, user := range map[string]string{agentImage: "1000", injectorImage: "65532", webhookImage: "65532", dindImage: ""} {
		if got := inspect(image, "{{.Config.User}}"); got != user {
			t.Errorf("%s has the user %q", image, got)
		}
	}
	contains(t, inspect(webhookImage, "{{.Config.Labels}}"), "image.version:e2e", "image.revision:abc123")

	if cluster.Quick() {
		t.Skip("E2E_QUICK compiles nothing in Docker, so the binary has no version from the checkout")
	}
	commit, err := rig.Output(exec.Command("git", "-C", workDir("context"), "rev-parse", "--short=12", "HEAD"))
	check(t, err)
	version, err := rig.Output(docker("run", "--rm", "--network=none", injectorImage, "version"))
	check(t, err)
	contains(t, version, "jnlp-launcher e2e (commit "+strings.TrimSpace(commit)+",")
}
