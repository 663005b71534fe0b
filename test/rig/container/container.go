// Package container is the part of the test rig that runs inside a container's
// new namespaces, just before its program does.
package container

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// Enter sets the container up as its flags say, and executes the rest of the arguments.
func Enter(args []string) error {
	flags := flag.NewFlagSet("container", flag.ExitOnError)
	hostname := flags.String("hostname", "", "host name")
	hosts := flags.String("hosts", "", "file to mount as /etc/hosts")
	writable := flags.String("readonly", "", "make every mount read-only but this directory")
	user := flags.Int("user", 0, "UID and GID")
	cgroup := flags.String("cgroup", "", "directory of a cgroup to join")
	announce := flags.Bool("announce", false, "print the time just before the exec")
	_ = flags.Parse(args) // it exits on an error
	path, err := exec.LookPath(flags.Arg(0))
	if err != nil {
		return err
	}
	for _, step := range []struct {
		wanted bool
		what   string
		do     func() error
	}{
		{true, "keep mounts private", func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") }},
		{true, "mount /proc", func() error {
			return unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
		}},
		{*cgroup != "", "join the cgroup", func() error { return os.WriteFile(*cgroup+"/cgroup.procs", []byte("0"), 0) }},
		{*hostname != "", "set the host name", func() error { return unix.Sethostname([]byte(*hostname)) }},
		{*hosts != "", "mount /etc/hosts", func() error { return unix.Mount(*hosts, "/etc/hosts", "", unix.MS_BIND, "") }},
		{*writable != "", "make the root read-only", func() error { return readOnly(*writable) }},
		{*user != 0, "give the output to the user, as a runtime does", func() error { return os.Stderr.Chown(*user, -1) }},
		{*user != 0, "drop the groups", func() error { return syscall.Setgroups(nil) }},
		{*user != 0, "set the group", func() error { return syscall.Setgid(*user) }},
		{*user != 0, "set the user", func() error { return syscall.Setuid(*user) }},
	} {
		if !step.wanted {
			continue
		}
		if err := step.do(); err != nil {
			return fmt.Errorf("cannot %s: %w", step.what, err)
		}
	}
	if *announce {
		fmt.Println("exec at", time.Now().UnixNano())
	}
	return syscall.Exec(path, flags.Args(), os.Environ())
}

func readOnly(but string) error {
	if err := unix.Mount(but, but, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	for _, m := range proc.Mounts() {
		if m.Mountpoint != but && !strings.HasPrefix(m.Mountpoint, "/proc") {
			// A mount that another one covers cannot be reached, and need not be.
			_ = unix.MountSetattr(unix.AT_FDCWD, m.Mountpoint, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
	}
	if unix.Access(os.TempDir(), unix.W_OK) == nil {
		return fmt.Errorf("%s is still writable", os.TempDir())
	}
	return nil
}
