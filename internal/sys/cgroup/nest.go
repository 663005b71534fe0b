package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

const (
	parentFlag = "--cgroup-parent"
	// leaf is also the name that the dind wrapper uses, so it finds its work done.
	leaf = "init"
)

// Nest prepares this container for a Docker daemon whose containers' cgroups
// go with the container's own. It returns the command with --cgroup-parent.
//
// On cgroup v2 it moves the calling thread into a new cgroup namespace. So the
// caller must lock its thread, and start the command from it.
func Nest(command []string) ([]string, error) {
	if slices.ContainsFunc(command, func(arg string) bool { return strings.HasPrefix(arg, parentFlag) }) {
		return command, fmt.Errorf("the command has a %s of its own", parentFlag)
	}
	find := locator()
	p, ok := find("memory")
	if !ok {
		return command, errors.New("this container's cgroup is not under /sys/fs/cgroup")
	}
	// If a new root is not allowed, the flag alone nests the daemon's containers.
	rooted := p.unified && (p.path == "/" || makeRoot(p) == nil)
	if rooted {
		p.path = "/"
		p.dir = p.mount
	}
	if p.unified {
		if err := delegate(p.dir); err != nil {
			return command, err
		}
	}
	switch {
	case takesDaemonFlags(command):
		return append(slices.Clip(command), parentFlag+"="+path.Join(p.path, "docker")), nil
	case rooted: // the daemon's default, /docker, is below us now
		return command, nil
	}
	const message = "cannot give %s to %q, which is neither dockerd nor its entrypoint"
	return command, fmt.Errorf(message, parentFlag, command[0])
}

func takesDaemonFlags(command []string) bool {
	return slices.ContainsFunc(command, func(arg string) bool {
		return !strings.ContainsAny(arg, " \t\n=") && strings.HasPrefix(filepath.Base(arg), "dockerd")
	})
}

// makeRoot makes the container's cgroup the root that the command sees. A
// privileged container sees the node's root, where the dind wrapper would
// leave a cgroup behind and move the node's own processes into it.
func makeRoot(p place) error {
	// Private first, so that the new mount cannot spread to the node.
	if err := unix.Mount("", p.mount, "", unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount(p.dir, p.mount, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return errors.Join(err, unix.Unmount(p.mount, 0))
	}
	return nil
}

// delegate enables every controller below dir, which cgroup v2 allows only
// when dir has no processes of its own. Without it, the subtree silently
// turns threaded and the nodes lose the memory controller.
func delegate(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "cgroup.type")); err != nil {
		return errors.New("this is the machine's root cgroup, not a container's")
	}
	if err := os.MkdirAll(filepath.Join(dir, leaf), 0o755); err != nil {
		return fmt.Errorf("cannot create a cgroup: %w", err)
	}
	controllers, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if err != nil {
		return fmt.Errorf("cannot list the controllers: %w", err)
	}
	enable := "+" + strings.Join(strings.Fields(string(controllers)), " +")
	// An exec into the container may add a process at any moment.
	return backoff.Retry(func() error {
		pids, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for pid := range strings.FieldsSeq(string(pids)) {
			_ = os.WriteFile(filepath.Join(dir, leaf, "cgroup.procs"), []byte(pid), 0) // it may have exited
		}
		if err := os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte(enable), 0); err != nil {
			return fmt.Errorf("cannot enable the controllers: %w", err)
		}
		return nil
	}, backoff.WithMaxRetries(retry.Backoff(time.Millisecond, 100*time.Millisecond), 10))
}
