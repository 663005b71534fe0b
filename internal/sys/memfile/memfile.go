// Package memfile makes files that need no writable disk.
package memfile

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// File is a file in memory. It lives until it is closed.
type File struct {
	*os.File
	// Path opens the file through this process's /proc entry. A child needs no
	// inherited descriptor for that, so it still works after the JVM has closed
	// its descriptors and executed itself again.
	Path string
}

// New returns a file that holds data.
func New(name string, data []byte) (File, error) {
	self, err := os.Readlink("/proc/self")
	if err != nil {
		return File{}, fmt.Errorf("cannot find this process in /proc: %w", err)
	}
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return File{}, fmt.Errorf("cannot create a file in memory: %w", err)
	}
	file := os.NewFile(uintptr(fd), name)
	if _, err := file.Write(data); err != nil {
		return File{}, errors.Join(fmt.Errorf("cannot fill a file in memory: %w", err), file.Close())
	}
	return File{File: file, Path: fmt.Sprintf("/proc/%s/fd/%d", self, fd)}, nil
}
