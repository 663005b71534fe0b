//go:build cgroup2

// Package cgroup2 tests nesting, the removal of dead daemons' cgroups, and the pod's report on pure cgroup v2.
// They run in a qemu guest with a real runc and dockerd. The nodes and the agent are stand-ins, and no kubelet runs.
package cgroup2

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, m.Run))
}

// These are the starts of a container's arguments, in JSON.
const (
	launcher   = `"jnlp-launcher", "sidecar", "--", `
	entrypoint = `"dockerd-entrypoint.sh", `
)

func TestNesting(t *testing.T) {
	cases := []struct {
		name, args string
		// A privileged container of containerd's shares the node's cgroup namespace.
		ownNamespace, leaks bool
	}{
		{name: "bare", args: `"dockerd"`, leaks: true},
		{name: "nested", args: launcher + `"dockerd"`},
		{name: "nested-behind-the-wrapper", args: launcher + entrypoint + `"--host=unix:///run/other.sock"`},
		{name: "nested-in-its-own-namespace", args: launcher + entrypoint + `"dockerd"`, ownNamespace: true},
	}
	r := rig.NewRootfs(t.TempDir())
	r.Docker(`, "storage-driver": "vfs"`)
	for _, c := range cases {
		container := dind{name: "dind", args: c.args, nests: true, ownNamespace: c.ownNamespace}
		r.Write("/cases/"+c.name+".json", container.config())
	}
	console := boot(t, r, "nesting.sh")
	value := func(key string) string { return printed(t, console, key) }
	for _, c := range cases {
		had, left, controllers := value(c.name+" had"), value(c.name+" left"), value(c.name+" controllers")
		t.Logf("measured: %s had %s cgroups and left %s; a node had the controllers %s", c.name, had, left, controllers)
		hasAllControllers := controllers == value("controllers") && strings.Contains(controllers, "memory")
		if (left != "0") != c.leaks || had == "0" || !hasAllControllers ||
			value(c.name+" exec") != "works" || value(c.name+" moved the node's init") != "0" {
			t.Errorf("%s is wrong:\n%s", c.name, console)
		}
		if !c.leaks && !strings.Contains(value(c.name+" OOM kill"), `"oomKills":1,"memoryLimit":1073741824`) {
			t.Errorf("%s: the log has no OOM kill with the container's limit:\n%s", c.name, console)
		}
		if !c.leaks && !strings.Contains(value(c.name+" OOM kill"), "a nested container has reached its limit") {
			t.Errorf("%s: the log does not blame the nested container:\n%s", c.name, console)
		}
	}
}

// printed returns the rest of the console's line that starts with a key.
func printed(t *testing.T, console, key string) string {
	t.Helper()
	found := regexp.MustCompile(`(?m)^` + key + `: (.*?)\r?$`).FindStringSubmatch(console)
	if found == nil {
		t.Fatalf("the guest has not printed %q:\n%s", key, console)
	}
	return found[1]
}

func boot(t *testing.T, r *rig.Rootfs, script string) (console string) {
	t.Helper()
	r.Copy(rig.Bin("jnlp-launcher"), "/usr/local/bin/jnlp-launcher")
	r.Copy(rig.Root("test/cgroup2/guest.sh"), "/init")
	r.Copy(rig.Root("test/cgroup2/"+script), "/test.sh")
	initramfs := t.TempDir() + "/initramfs"
	r.Do(rig.Run("sh", "-c", `cd "$0" && find . | cpio --quiet -o -H newc > "$1"`, r.Dir, initramfs))
	if r.Err != nil {
		t.Fatal(r.Err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Minute)
	defer cancel()
	console, err := rig.Output(exec.CommandContext(ctx, "qemu-system-x86_64",
		"-m", "3072", "-cpu", "max", "-nographic", "-no-reboot", "-nic", "none",
		// The guest's clock counts its instructions. So no timeout depends on the host's load, and waiting is free.
		"-icount", "shift=1,sleep=off",
		"-kernel", os.Getenv("GUEST_KERNEL"), "-initrd", initramfs,
		"-append", "console=ttyS0 quiet panic=-1 mitigations=off"))
	if err != nil {
		t.Fatal(err)
	}
	return console
}

// dind is a privileged container with a Docker daemon.
type dind struct {
	name, args          string
	nests, ownNamespace bool
}

// config returns runc's config.json.
func (d dind) config() string {
	var capabilities []string
	for name := range strings.FieldsSeq(`CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP
		NET_BIND_SERVICE NET_ADMIN NET_RAW SYS_CHROOT SYS_PTRACE SYS_ADMIN SYS_RESOURCE MKNOD AUDIT_WRITE SETFCAP`) {
		capabilities = append(capabilities, `"CAP_`+name+`"`)
	}
	namespaces := `{"type": "pid"}, {"type": "mount"}, {"type": "network"}, {"type": "uts"}, {"type": "ipc"}`
	if d.ownNamespace {
		namespaces += `, {"type": "cgroup"}`
	}
	return fmt.Sprintf(`{"ociVersion": "1.0.2", "hostname": "pod", "root": {"path": "/pod"},
		"process": {"args": [%[1]s], "cwd": "/",
			"env": ["PATH=/usr/local/bin:/bin", "LAUNCHER_NEST_CGROUPS=%[4]t", "LAUNCHER_LOG_FORMAT=json"],
			"capabilities": {"bounding": [%[2]s], "effective": [%[2]s], "permitted": [%[2]s]}},
		"mounts": [
			{"destination": "/proc", "type": "proc", "source": "proc"},
			{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
			{"destination": "/dev/pts", "type": "devpts", "source": "devpts",
				"options": ["newinstance", "ptmxmode=0666"]},
			{"destination": "/sys", "type": "sysfs", "source": "sysfs"},
			{"destination": "/sys/fs/cgroup", "type": "cgroup", "source": "cgroup", "options": ["rw"]},
			{"destination": "/run", "type": "tmpfs", "source": "tmpfs"},
			{"destination": "/var/lib/docker", "type": "tmpfs", "source": "tmpfs"}],
		"linux": {"cgroupsPath": "/kubepods/%[5]s",
			"resources": {"memory": {"limit": 1073741824}, "devices": [{"allow": true, "access": "rwm"}]},
			"namespaces": [%[3]s]}}`,
		d.args, strings.Join(capabilities, ", "), namespaces, d.nests, d.name)
}
