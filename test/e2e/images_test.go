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

// agentBase is laid out as the official image is, and also holds the controller.
func agentBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Write("/usr/local/bin/jenkins-agent", "#!/bin/sh\necho this is not the launcher; exit 99\n")
	r.Do(os.MkdirAll(dir+"/home/jenkins/agent", 0o755), os.Chmod(dir+"/home/jenkins", 0o700), os.MkdirAll(dir+javaHome+"/bin", 0o755))
	if os.Getuid() == 0 {
		r.Do(rig.Run("chown", "-R", "1000:1000", dir+"/home/jenkins"))
	} else {
		r.Do(os.Chmod(dir+"/home/jenkins", 0o755))
	}
	r.Copy(rig.Bin("standin"), "/usr/local/bin/standin")
	if rig.AgentJar() == "" {
		r.Do(os.Symlink("/usr/local/bin/standin", dir+javaHome+"/bin/java"), os.Symlink("standin", dir+"/usr/local/bin/controller"))
		r.Copy(rig.Bin("agent.jar"), "/usr/share/jenkins/agent.jar")
		return r
	}
	r.Do(os.RemoveAll(dir+javaHome), rig.LinkJava(os.Getenv("AGENT_JDK"), dir+javaHome))
	r.Libraries(dir+javaHome+"/bin/java", dir+javaHome+"/lib/server/libjvm.so", dir+javaHome+"/lib/libzip.so")
	r.Copy(rig.AgentJar(), "/usr/share/jenkins/agent.jar")
	r.Copy(rig.Bin("classes"), "/opt/controller")
	r.Copy(rig.Bin("identity.p12"), "/opt/controller/identity.p12")
	r.Write("/usr/local/bin/controller", "#!/bin/sh\ncd /opt/controller\n"+
		"(echo do=up; echo 'name=*'; sleep 9999d) | "+javaHome+"/bin/java -cp /usr/share/jenkins/agent.jar:. Controller identity.p12 0.0.0.0\n")
	return r
}

// writeArchive makes an agent image without Docker, for another cluster.
func writeArchive(path string) error {
	dir, err := os.MkdirTemp("", "image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := agentBase(dir + "/root")
	r.Copy(rig.Bin("jnlp-launcher"), "/usr/local/bin/jnlp-launcher")
	r.Do(os.Symlink(javaHome+"/bin/java", r.Dir+"/usr/local/bin/java")) // this image has no JAVA_HOME
	archive, err := minicluster("pack", agentImage, r.Dir, "jnlp-launcher").Output()
	return errors.Join(r.Err, err, os.WriteFile(path, archive, 0o644))
}

// goBase has the toolchain that runs these tests.
func goBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Program("make", "/usr/local/bin/make")
	root, err := rig.Output(exec.Command("go", "env", "GOROOT"))
	r.Do(err)
	for _, part := range []string{"VERSION", "go.env", "bin", "lib", "pkg", "src"} {
		r.Copy(filepath.Join(strings.TrimSpace(root), part), "/usr/local/go/"+part)
	}
	r.Do(os.Symlink("../go/bin/go", dir+"/usr/local/bin/go"))
	return r
}

func dindBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Docker("")
	r.Program("kind", "/usr/local/bin/kind")
	r.Copy(rig.Root("images/hooks"), "/example-hooks")
	if nodeImage != "" { // kind's nodes find each other through Docker's DNS, which needs iptables
		r.Do(os.Remove(dir + "/usr/local/bin/iptables"))
		r.Program("iptables", "/usr/local/bin/iptables")
		r.Program("docker-proxy", "/usr/local/bin/docker-proxy")
		extensions, _ := filepath.Glob("/usr/lib/*/xtables")
		for _, path := range extensions {
			r.Copy(path, path)
		}
		r.Write("/etc/docker/daemon.json", "{}")
		r.Copy(rig.Root("test/nodes/real-nodes.sh"), "/usr/local/bin/real-nodes.sh")
	}
	return r
}

// buildImages builds the three Dockerfiles on stand-in bases, and gives the results to the kubelet.
func buildImages() error {
	daemon := exec.Command("dockerd", "--host=unix://"+nodeSocket, "--data-root="+workDir("docker"), "--exec-root=/run/node/exec",
		"--pidfile=/run/node/pid", "--config-file="+workDir("daemon.json"), "--iptables=false", "--bridge=none", "--ip-forward=false", "--cgroup-parent=/node-docker")
	// The node has no way out, so the modules come along in the build's context.
	context := workDir("context")
	vendor := exec.Command("go", "mod", "vendor", "-o", context+"/vendor")
	vendor.Dir = rig.Root("")
	err := errors.Join(os.MkdirAll("/run/node", 0o755), os.WriteFile(workDir("daemon.json"), []byte(`{"deprecated-key-path": "`+workDir("key.json")+`"}`), 0o600), daemon.Start(),
		rig.Run("sh", "-c", `mkdir "$1" && cd "$0" && cp -R .dockerignore Dockerfile Makefile go.* cmd images internal launcher preflight signals "$1"`, rig.Root(""), context))
	if err == nil {
		_, err = rig.Output(vendor)
	}
	err = errors.Join(err, rig.Eventually(func() error { _, err := rig.Output(docker("info")); return err }))
	// The configurations are those of the official images.
	for _, base := range []struct {
		image  string
		fill   func(string) *rig.Rootfs
		config []string
	}{
		{"localhost/go-base:test", goBase, nil},
		{stockImage, agentBase, []string{"USER jenkins", "WORKDIR /home/jenkins", "ENV JAVA_HOME=" + javaHome, `ENTRYPOINT ["/usr/local/bin/jenkins-agent"]`}},
		{stockDind, dindBase, []string{`ENTRYPOINT ["dockerd-entrypoint.sh"]`}},
	} {
		if err == nil {
			r, args := base.fill(workDir("base")), []string{"import", "-c", "ENV PATH=/usr/local/bin:/bin"}
			for _, line := range base.config {
				args = append(args, "-c", line)
			}
			err = errors.Join(r.Err, pipe(exec.Command("tar", "-C", r.Dir, "-cf", "-", "."), docker(append(args, "-", base.image)...)), os.RemoveAll(r.Dir))
		}
	}
	for image, file := range map[string]string{agentImage: "Dockerfile", injectorImage: "images/injector/Dockerfile", dindImage: "images/dind/Dockerfile"} {
		if err == nil {
			_, err = rig.Output(docker("build", "--network=host", "-t", image, "-f", context+"/"+file, "--build-arg=VERSION=e2e", "--build-arg=COMMIT=abc123",
				"--build-arg=GO_IMAGE=localhost/go-base:test", "--build-arg=AGENT_BASE="+stockImage, "--build-arg=DIND_BASE="+stockDind, context))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot build the images: %w", err)
	}
	return pipe(docker("save", agentImage, injectorImage, dindImage, stockImage, stockDind), exec.Command("ctr", "images", "import", "-"))
}

func TestImages(t *testing.T) {
	needNode(t)
	for image, user := range map[string]string{agentImage: "1000", injectorImage: "65532", dindImage: ""} {
		facts, err := rig.Output(docker("inspect", "-f", `{{.Config.User}} {{index .Config.Labels "org.opencontainers.image.version"}} `+
			`{{index .Config.Labels "org.opencontainers.image.revision"}}`, image))
		if check(t, err); facts != user+" e2e abc123\n" {
			t.Errorf("%s has the user, version and revision %q", image, facts)
		}
	}
	version, err := rig.Output(docker("run", "--rm", "--network=none", injectorImage, "version"))
	check(t, err)
	contains(t, version, "jnlp-launcher e2e (commit abc123,")
}
