package rig

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Rootfs builds a small root file system from this machine's programs. It keeps its first error.
type Rootfs struct {
	Dir string
	Err error
}

// NewRootfs starts one with busybox, which must be static.
func NewRootfs(dir string) *Rootfs {
	r := &Rootfs{Dir: dir}
	for _, name := range []string{"bin", "etc", "proc", "sys", "dev", "run", "tmp", "var", "usr/local/bin"} {
		r.Do(os.MkdirAll(filepath.Join(dir, name), 0o755))
	}
	r.Do(os.Chmod(dir+"/tmp", 0o777|os.ModeSticky), os.Symlink("../run", dir+"/var/run"))
	r.Write("/etc/passwd", "root:x:0:0::/root:/bin/sh\njenkins:x:1000:1000::/home/jenkins:/bin/sh\n")
	r.Write("/etc/group", "root:x:0:\njenkins:x:1000:\n")
	r.Program("busybox", "/bin/busybox")
	applets, err := Output(exec.Command("busybox", "--list"))
	for applet := range strings.FieldsSeq(applets) {
		if applet != "busybox" {
			err = errors.Join(err, os.Symlink("busybox", dir+"/bin/"+applet))
		}
	}
	r.Do(err)
	// Jenkins starts each sh step with nohup, which Debian's busybox lacks.
	r.Write("/usr/local/bin/nohup", "#!/bin/sh\ntrap '' HUP\nexec \"$@\"\n")
	return r
}

// Do records the errors of a step.
func (r *Rootfs) Do(errs ...error) {
	if r.Err == nil {
		r.Err = errors.Join(errs...)
	}
}

// Write adds a file, which any user may read and run.
func (r *Rootfs) Write(path, content string) {
	r.Do(os.MkdirAll(filepath.Dir(r.Dir+path), 0o755), os.WriteFile(r.Dir+path, []byte(content), 0o755))
}

// Copy adds a file or a directory, with what its links point to.
func (r *Rootfs) Copy(from, to string) {
	r.Do(os.MkdirAll(filepath.Dir(r.Dir+to), 0o755), Run("cp", "-RLT", "--preserve=mode,timestamps", from, r.Dir+to))
}

// Program adds a program from PATH, and its shared libraries.
func (r *Rootfs) Program(name, to string) {
	path, err := exec.LookPath(name)
	r.Do(err)
	r.Copy(path, to)
	r.Libraries(path)
}

// Libraries adds the shared libraries that files need.
func (r *Rootfs) Libraries(files ...string) {
	needed, _ := exec.Command("ldd", files...).Output() // it fails for a static program
	for _, found := range regexp.MustCompile(`\s(/(?:usr/)?lib\S+) \(0x`).FindAllStringSubmatch(string(needed), -1) {
		if _, err := os.Stat(r.Dir + found[1]); err != nil {
			r.Copy(found[1], found[1])
		}
	}
}

// Docker adds a real daemon, its client and the script that makes stand-in nodes.
//
// The daemon has a stand-in for the dind image's entrypoint. If DIND_SCRIPTS
// names a directory with the real dockerd-entrypoint.sh and dind, it gets those.
func (r *Rootfs) Docker(config string) {
	for _, name := range []string{"dockerd", "containerd", "containerd-shim-runc-v2", "runc"} {
		r.Program(name, "/usr/local/bin/"+name)
	}
	r.Program("tini-static", "/usr/local/bin/docker-init")
	r.Program(DockerClient(), "/usr/local/bin/docker")
	r.Copy(Root("test/nodes/nodes.sh"), "/usr/local/bin/nodes.sh")
	r.Write("/etc/docker/daemon.json", `{"iptables": false, "bridge": "none", "ip-forward": false`+config+`}`)
	scripts := os.Getenv("DIND_SCRIPTS")
	if scripts == "" {
		scripts = Root("test/nodes")
	}
	r.Copy(scripts+"/dockerd-entrypoint.sh", "/usr/local/bin/dockerd-entrypoint.sh")
	r.Copy(scripts+"/dind", "/usr/local/bin/dind")
	r.Write("/usr/local/bin/iptables", "#!/bin/sh\n") // the real entrypoint asks for its version
	r.Do(os.MkdirAll(r.Dir+"/usr/bin", 0o755), os.Symlink("/bin/env", r.Dir+"/usr/bin/env"))
}

// DockerClient returns the client that came with the daemon: a newer one needs a plugin for builds.
func DockerClient() string {
	daemon, _ := exec.LookPath("dockerd")
	packaged := filepath.Join(filepath.Dir(daemon), "../bin/docker")
	if _, err := os.Stat(packaged); err == nil {
		return packaged
	}
	return "docker"
}
