//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	injectorImage = "localhost/jnlp-launcher-injector:test"
	dindImage     = "localhost/jnlp-launcher-dind:test"
	webhookImage  = "localhost/jnlp-launcher-webhook:test"
	// stockImage stands in for the official inbound agent.
	stockImage = "localhost/jenkins/inbound-agent:test"
	// stockDind stands in for the official dind image.
	stockDind = "localhost/docker:test-dind"
	javaHome  = "/opt/java/openjdk"
	// nodeSocket is the daemon outside any pod.
	nodeSocket = "/run/node/docker.sock"
)

func workDir(name string) string {
	return filepath.Join(os.Getenv(nodeVariable), name)
}

func docker(args ...string) *exec.Cmd {
	cmd := exec.Command(rig.DockerClient(), args...)
	cmd.Env = append(os.Environ(), "DOCKER_HOST=unix://"+nodeSocket, "DOCKER_BUILDKIT=1", "DOCKER_CONFIG="+workDir("docker-config"))
	return cmd
}

func pipe(from, to *exec.Cmd) error {
	var err error
	if to.Stdin, err = from.StdoutPipe(); err != nil {
		return err
	}
	if err := from.Start(); err != nil {
		return err
	}
	_, err = rig.Output(to)
	return errors.Join(err, from.Wait())
}

// loadImages gives the kubelet all images. They are built for the first cluster, and kept for the second.
func loadImages() error {
	archive := workDir("images.tar")
	if _, err := os.Stat(archive); err != nil {
		if err := buildImages(archive); err != nil {
			return fmt.Errorf("cannot build the images: %w", err)
		}
	}
	return rig.Run("ctr", "images", "import", archive)
}

// buildImages builds the project's Dockerfiles on stand-in bases, and some images such as teams have.
func buildImages(archive string) error {
	for _, step := range []func() error{startNodeDaemon, makeContext, importBases} {
		if err := step(); err != nil {
			return err
		}
	}
	images := []string{stockImage, stockDind}
	// These builds get no version, so they have to find it in the checkout.
	for image, file := range map[string]string{
		agentImage:    "Dockerfile",
		injectorImage: "images/injector/Dockerfile",
		dindImage:     "images/dind/Dockerfile",
	} {
		if err := buildImage(image, file); err != nil {
			return err
		}
		images = append(images, image)
	}
	err := buildImage(webhookImage, "images/webhook/Dockerfile", "--build-arg=VERSION=e2e", "--build-arg=COMMIT=abc123")
	if err != nil {
		return err
	}
	for image, steps := range teamImages {
		cmd := docker("build", "--network=none", "-t", image, "-")
		cmd.Stdin = strings.NewReader("FROM " + stockImage + "\nUSER root\n" + steps + "\nUSER jenkins\n")
		if _, err := rig.Output(cmd); err != nil {
			return err
		}
		images = append(images, image)
	}
	_, err = rig.Output(docker(append([]string{"save", "-o", archive, webhookImage}, images...)...))
	return err
}

func buildImage(image, file string, args ...string) error {
	context := workDir("context")
	args = append([]string{
		"build", "--network=host", "-t", image, "-f", filepath.Join(context, file),
		"--build-arg=GO_IMAGE=localhost/go-base:test",
		"--build-arg=AGENT_BASE=" + stockImage,
		"--build-arg=DIND_BASE=" + stockDind,
	}, args...)
	_, err := rig.Output(docker(append(args, context)...))
	return err
}

func startNodeDaemon() error {
	daemon := exec.Command("dockerd", "--host=unix://"+nodeSocket, "--data-root="+workDir("docker"),
		"--exec-root=/run/node/exec", "--pidfile=/run/node/pid", "--config-file="+workDir("daemon.json"),
		"--iptables=false", "--bridge=none", "--ip-forward=false", "--cgroup-parent=/node-docker")
	config := `{"deprecated-key-path": "` + workDir("key.json") + `"}`
	err := errors.Join(
		os.MkdirAll("/run/node", 0o755),
		os.WriteFile(workDir("daemon.json"), []byte(config), 0o600),
		daemon.Start())
	if err != nil {
		return err
	}
	return rig.Eventually(func() error {
		_, err := rig.Output(docker("info"))
		return err
	})
}

// makeContext makes a checkout with the tag e2e. The node has no way out, so the modules come along.
func makeContext() error {
	const script = `
		mkdir "$1"
		cd "$0"
		cp -R .dockerignore Dockerfile Makefile go.* cmd deploy examples images internal launcher preflight signals test webhook "$1"
		cd "$1"
		git init --quiet
		git add .
		git -c user.name=test -c user.email=test@example.com commit --quiet --message=test
		git tag e2e
		go mod vendor
		go -C webhook mod vendor`
	return rig.Run("sh", "-ec", script, rig.Root(""), workDir("context"))
}

// importBases makes the stand-in bases. Their configurations are those of the official images.
func importBases() error {
	for _, base := range []struct {
		image  string
		fill   func(string) *rig.Rootfs
		config []string
	}{
		{"localhost/go-base:test", goBase, nil},
		{stockImage, agentBase, []string{
			"USER jenkins", "WORKDIR /home/jenkins", "ENV JAVA_HOME=" + javaHome, `ENTRYPOINT ["/usr/local/bin/jenkins-agent"]`,
		}},
		{stockDind, dindBase, []string{`ENTRYPOINT ["dockerd-entrypoint.sh"]`}},
	} {
		r := base.fill(workDir("base"))
		args := []string{"import", "-c", "ENV PATH=/usr/local/bin:/bin"}
		for _, line := range base.config {
			args = append(args, "-c", line)
		}
		imported := pipe(exec.Command("tar", "-C", r.Dir, "-cf", "-", "."), docker(append(args, "-", base.image)...))
		if err := errors.Join(r.Err, imported, os.RemoveAll(r.Dir)); err != nil {
			return err
		}
	}
	return nil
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

	commit, err := rig.Output(exec.Command("git", "-C", workDir("context"), "rev-parse", "--short=12", "HEAD"))
	check(t, err)
	version, err := rig.Output(docker("run", "--rm", "--network=none", injectorImage, "version"))
	check(t, err)
	contains(t, version, "jnlp-launcher e2e (commit "+strings.TrimSpace(commit)+",")
}
