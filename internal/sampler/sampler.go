// Package sampler reads what a container uses. It decides nothing.
package sampler

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// Sample reads the container's cgroup. For an agent it also looks at the work directory, which is "" for a sidecar.
func Sample(workDir string) event.Sampled {
	sample := cgroup.Read()
	if workDir != "" {
		sample.Volume = Volume(workDir)
		sample.Workspace = workspace(workDir)
		_, err := os.Lstat(filepath.Join(workDir, "workspace"))
		sample.HasBuild = err == nil
	}
	return sample
}

// Volume describes the file system that holds a directory. It returns nil for one that tells no size, or is read-only.
func Volume(dir string) *event.Volume {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil || stat.Blocks == 0 || stat.Flags&unix.ST_RDONLY != 0 {
		return nil
	}
	return &event.Volume{
		Dir:      dir,
		Size:     int64(stat.Blocks) * stat.Frsize, //nolint:gosec // no volume has 2^63 blocks
		Free:     int64(stat.Bavail) * stat.Frsize, //nolint:gosec // as above
		NoInodes: stat.Files > 0 && stat.Ffree == 0,
	}
}

// workspace says how this process would make directories below dir. It returns nil if that cannot be told.
func workspace(dir string) *record.Workspace {
	var stat unix.Stat_t
	mask, err := umask()
	if err != nil || unix.Stat(dir, &stat) != nil {
		return nil
	}
	// A default ACL takes the place of the umask.
	if size, err := unix.Getxattr(dir, "system.posix_acl_default", nil); err == nil && size > 0 {
		return nil
	}
	made := record.Workspace{UID: os.Geteuid(), GID: os.Getegid(), Umask: int(mask)}
	// The kubelet sets this bit for a pod's fsGroup.
	if stat.Mode&unix.S_ISGID != 0 {
		made.GID = int(stat.Gid)
	}
	return &made
}

// umask reads the umask from /proc, since the system call would also change it.
var umask = sync.OnceValues(func() (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	value, _, _ := strings.Cut(rest, "\n")
	return strconv.ParseInt(value, 8, 32)
})

// StepUser returns whom sh steps run as in this container. It returns nil if there is no sh, or if that is not known.
func StepUser() *usage.User {
	if _, err := proc.LookPath("sh"); err != nil {
		return nil
	}
	// Steps run as the container's user, to whom the runtime gives the container's output.
	// If that is not this process's user, an entrypoint has switched users.
	var output unix.Stat_t
	if unix.Fstat(unix.Stderr, &output) != nil || int(output.Uid) != os.Geteuid() {
		return nil
	}
	groups, _ := os.Getgroups() // without them, the main group still counts
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	return &usage.User{
		UID:            os.Geteuid(),
		Groups:         append(groups, os.Getegid()),
		WritesAnywhere: err != nil || capabilities[0].Effective&(1<<unix.CAP_DAC_OVERRIDE) != 0,
	}
}
