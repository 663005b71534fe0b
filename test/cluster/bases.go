package cluster

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// JavaHome is where the agent images have their Java.
const JavaHome = "/opt/java/openjdk"

// AgentBase is laid out as the official image is, and also holds the controller.
func AgentBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Copy(cmp.Or(os.Getenv("AGENT_SCRIPT"), rig.Root("test/nodes/jenkins-agent")), "/usr/local/bin/jenkins-agent")
	if os.Getenv("AGENT_SCRIPT") != "" { // the real one is for bash
		r.Program("bash", "/bin/bash")
		r.Do(os.MkdirAll(dir+"/usr/bin", 0o755), os.Symlink("/bin/env", dir+"/usr/bin/env"))
	}
	r.Do(os.MkdirAll(dir+"/home/jenkins/agent", 0o755), os.Chmod(dir+"/home/jenkins", 0o700))
	r.Do(os.MkdirAll(dir+JavaHome+"/bin", 0o755))
	if os.Getuid() == 0 {
		r.Do(rig.Run("chown", "-R", "1000:1000", dir+"/home/jenkins"))
	} else {
		r.Do(os.Chmod(dir+"/home/jenkins", 0o755))
	}
	r.Copy(rig.Bin("standin"), "/usr/local/bin/standin")
	if rig.AgentJar() == "" {
		r.Do(os.Symlink("/usr/local/bin/standin", dir+JavaHome+"/bin/java"))
		r.Do(os.Symlink("standin", dir+"/usr/local/bin/controller"))
		r.Write(JavaHome+"/release", `JAVA_VERSION="21.0.1"`)
		r.Copy(rig.Bin("agent.jar"), "/usr/share/jenkins/agent.jar")
		return r
	}
	r.Do(os.RemoveAll(dir+JavaHome), rig.LinkJava(os.Getenv("AGENT_JDK"), dir+JavaHome))
	r.Libraries(dir+JavaHome+"/bin/java", dir+JavaHome+"/lib/server/libjvm.so", dir+JavaHome+"/lib/libzip.so")
	r.Copy(rig.AgentJar(), "/usr/share/jenkins/agent.jar")
	r.Copy(rig.Bin("classes"), "/opt/controller")
	r.Copy(rig.Bin("identity.p12"), "/opt/controller/identity.p12")
	r.Write("/usr/local/bin/controller", "#!/bin/sh\ncd /opt/controller\n"+
		"(echo do=up; echo 'name=*'; sleep 9999d) | "+
		JavaHome+"/bin/java -cp /usr/share/jenkins/agent.jar:. Controller identity.p12 0.0.0.0\n")
	return r
}

// goBase has the toolchain that runs these tests.
func goBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Program("make", "/usr/local/bin/make")
	r.Program("git", "/usr/local/bin/git")
	root, err := rig.Output(exec.Command("go", "env", "GOROOT"))
	r.Do(err)
	for _, part := range []string{"VERSION", "go.env", "bin", "lib", "pkg", "src"} {
		r.Copy(filepath.Join(strings.TrimSpace(root), part), "/usr/local/go/"+part)
	}
	r.Do(os.Symlink("../go/bin/go", dir+"/usr/local/bin/go"))
	return r
}

// prebuiltBase has no toolchain. Its make only copies binaries that were built on the node.
func (i Images) prebuiltBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Copy(rig.Bin("jnlp-launcher"), "/built/jnlp-launcher")
	if i.Webhook {
		r.Do(rig.Run("env", "CGO_ENABLED=0", "go", "build", "-C", rig.Root("webhook"), "-trimpath", "-buildvcs=false",
			"-ldflags=-s -w -X main.version=e2e -X main.commit=abc123", "-o", dir+"/built/jnlp-webhook", "."))
	}
	r.Write("/usr/local/bin/make", "#!/bin/sh\nmkdir -p /src/bin && cp /built/* /src/bin\n")
	return r
}

func dindBase(dir string) *rig.Rootfs {
	r := rig.NewRootfs(dir)
	r.Docker("")
	r.Program("kind", "/usr/local/bin/kind")
	r.Copy(rig.Root("images/hooks"), "/example-hooks")
	if os.Getenv("NODE_IMAGE") != "" { // kind's nodes find each other through Docker's DNS, which needs iptables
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
