package state

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// Any user may add a file, and only its owner may remove it.
const sharedMode = 0o1777

// podKey names this pod's subdirectory, on a volume that other pods may share.
func podKey() string {
	uid, _ := proc.Kubelet(proc.Mounts())
	hostname, _ := os.Hostname()
	return cmp.Or(uid, strings.ReplaceAll(strings.TrimLeft(hostname, "."), "/", "_"))
}

// open opens the pod's subdirectory. With create, it makes that and the state
// directory, but never what is above them.
//
// Builds can write here, and a sidecar may be root. So a link is followed only
// out of a directory that root alone can change.
func (s *Store) open(create bool) (*os.File, error) {
	if s.dir == "" {
		return nil, errors.New("there is no state directory")
	}
	path, err := filepath.Abs(filepath.Join(s.dir, s.key()))
	if err != nil {
		return nil, err
	}
	fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	names := strings.Split(path[1:], "/")
	for i := 0; i < len(names) && err == nil; i++ {
		parent := fd
		if i < len(names)-2 {
			fd, err = descend(parent, names[i])
		} else {
			fd, err = enter(parent, names[i], create)
		}
		_ = unix.Close(parent)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func descend(parent int, name string) (int, error) {
	flags := unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC
	var stat unix.Stat_t
	if unix.Fstat(parent, &stat) != nil || stat.Uid != 0 || stat.Mode&0o022 != 0 {
		flags |= unix.O_NOFOLLOW
	}
	return unix.Openat(parent, name, flags, 0)
}

func enter(parent int, name string, create bool) (int, error) {
	made := create && unix.Mkdirat(parent, name, sharedMode) == nil
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if made && err == nil {
		_ = unix.Fchmod(fd, sharedMode) // past the umask; a volume may have no modes
	}
	return fd, err
}

// openIn opens a regular file by its name in dir. A FIFO does not make it wait.
func openIn(dir *os.File, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("not a regular file"), file.Close())
	}
	return file, nil
}
