package cluster

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The project's images, and the stand-ins for their bases.
const (
	AgentImage    = "localhost/agent:test"
	InjectorImage = "localhost/jnlp-launcher-injector:test"
	DindImage     = "localhost/jnlp-launcher-dind:test"
	WebhookImage  = "localhost/jnlp-launcher-webhook:test"
	// StockImage stands in for the official inbound agent.
	StockImage = "localhost/jenkins/inbound-agent:test"
	// StockDind stands in for the official dind image.
	StockDind = "localhost/docker:test-dind"
	// GoImage stands in for the official Go image.
	GoImage = "localhost/go-base:test"
)

// NodeSocket is the Docker daemon outside any pod.
const NodeSocket = "/run/node/docker.sock"

// Quick reports whether the images get binaries that were built outside Docker, with Go's cache.
func Quick() bool {
	return os.Getenv("E2E_QUICK") != ""
}

// Docker returns a command for the daemon on the node.
func Docker(args ...string) *exec.Cmd {
	cmd := exec.Command(rig.DockerClient(), args...)
	cmd.Env = append(os.Environ(),
		"DOCKER_HOST=unix://"+NodeSocket, "DOCKER_BUILDKIT=1", "DOCKER_CONFIG="+WorkDir("docker-config"))
	return cmd
}

// Pipe runs two commands, with the output of the first as the input of the second.
func Pipe(from, to *exec.Cmd) error {
	pipe, err := from.StdoutPipe()
	if err != nil {
		return err
	}
	to.Stdin = pipe
	if err := from.Start(); err != nil {
		return err
	}
	_, err = rig.Output(to)
	// If the second has failed, the first would wait for a reader for ever.
	return errors.Join(err, pipe.Close(), from.Wait())
}

// Images says what a suite needs besides the agent, the injector, dind and their bases.
type Images struct {
	Webhook bool
	// Teams are images on top of the stock agent, by their Dockerfiles' steps.
	Teams map[string]string
}

// Load gives the kubelet all images. They are built for a suite's first cluster, and kept for its next.
func (i Images) Load() error {
	archive := WorkDir("images.tar")
	if _, err := os.Stat(archive); err != nil {
		if err := i.build(archive); err != nil {
			return fmt.Errorf("cannot build the images: %w", err)
		}
	}
	return rig.Run("ctr", "images", "import", archive)
}

// build builds the project's Dockerfiles on stand-in bases.
func (i Images) build(archive string) error {
	for _, step := range []func() error{startNodeDaemon, i.makeContext, i.importBases} {
		if err := step(); err != nil {
			return err
		}
	}
	// These builds get no version, so they have to find it in the checkout.
	files := map[string]string{
		AgentImage:    "Dockerfile",
		InjectorImage: "images/injector/Dockerfile",
		DindImage:     "images/dind/Dockerfile",
	}
	for image, file := range files {
		if err := BuildImage(image, file); err != nil {
			return err
		}
	}
	images := slices.AppendSeq([]string{StockImage, StockDind}, maps.Keys(files))
	if i.Webhook {
		err := BuildImage(WebhookImage, "images/webhook/Dockerfile",
			"--build-arg=VERSION=e2e", "--build-arg=COMMIT=abc123")
		if err != nil {
			return err
		}
		images = append(images, WebhookImage)
	}
	for image, steps := range i.Teams {
		cmd := Docker("build", "--network=none", "-t", image, "-")
		cmd.Stdin = strings.NewReader("FROM " + StockImage + "\nUSER root\n" + steps + "\nUSER jenkins\n")
		if _, err := rig.Output(cmd); err != nil {
			return err
		}
		images = append(images, image)
	}
	_, err := rig.Output(Docker(append([]string{"save", "-o", archive}, images...)...))
	return err
}

// BuildImage builds one of the project's Dockerfiles on the node's daemon.
func BuildImage(image, file string, args ...string) error {
	context := WorkDir("context")
	args = append([]string{
		"build", "--network=host", "-t", image, "-f", filepath.Join(context, file),
		"--build-arg=GO_IMAGE=" + GoImage,
		"--build-arg=AGENT_BASE=" + StockImage,
		"--build-arg=DIND_BASE=" + StockDind,
	}, args...)
	_, err := rig.Output(Docker(append(args, context)...))
	return err
}

func startNodeDaemon() error {
	daemon := exec.Command("dockerd", "--host=unix://"+NodeSocket, "--data-root="+WorkDir("docker"),
		"--exec-root=/run/node/exec", "--pidfile=/run/node/pid", "--config-file="+WorkDir("daemon.json"),
		"--iptables=false", "--bridge=none", "--ip-forward=false", "--cgroup-parent=/node-docker")
	config := `{"deprecated-key-path": "` + WorkDir("key.json") + `"}`
	err := errors.Join(
		os.MkdirAll("/run/node", 0o755),
		os.WriteFile(WorkDir("daemon.json"), []byte(config), 0o600),
		daemon.Start())
	if err != nil {
		return err
	}
	return rig.Eventually(func() error {
		_, err := rig.Output(Docker("info"))
		return err
	})
}

// makeContext makes a checkout with the tag e2e. The node has no way out, so the modules come along.
func (i Images) makeContext() error {
	script := `
		mkdir "$1"
		cd "$0"
		cp -R .dockerignore Dockerfile Makefile go.* \
			cmd deploy examples images internal launcher preflight signals test webhook "$1"
		cd "$1"
		git init --quiet
		git add .
		git -c user.name=test -c user.email=test@example.com commit --quiet --message=test
		git tag e2e`
	if !Quick() {
		script += "\ngo mod vendor"
	}
	if !Quick() && i.Webhook {
		script += "\ngo -C webhook mod vendor"
	}
	return rig.Run("sh", "-ec", script, rig.Root(""), WorkDir("context"))
}

// importBases makes the stand-in bases. Their configurations are those of the official images.
func (i Images) importBases() error {
	builder := goBase
	if Quick() {
		builder = i.prebuiltBase
	}
	return errors.Join(
		Import(GoImage, builder),
		Import(StockImage, AgentBase,
			"USER jenkins", "WORKDIR /home/jenkins", "ENV JAVA_HOME="+JavaHome,
			`ENTRYPOINT ["/usr/local/bin/jenkins-agent"]`),
		Import(StockDind, dindBase, `ENTRYPOINT ["dockerd-entrypoint.sh"]`))
}

// Import gives the node's daemon an image of one layer. config has lines of a Dockerfile.
func Import(image string, fill func(dir string) *rig.Rootfs, config ...string) error {
	r := fill(WorkDir("base"))
	args := []string{"import", "-c", "ENV PATH=/usr/local/bin:/bin"}
	for _, line := range config {
		args = append(args, "-c", line)
	}
	imported := Pipe(exec.Command("tar", "-C", r.Dir, "-cf", "-", "."), Docker(append(args, "-", image)...))
	return errors.Join(r.Err, imported, os.RemoveAll(r.Dir))
}
