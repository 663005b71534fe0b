package jarcache

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A jar's path is its checksum in hexadecimal: two digits for a folder, and the rest for the file.
	folderDigits = 2
	fileDigits   = 30
	// folderLimit is how many entries of a folder are looked at. A full cache has about four in each.
	folderLimit = 16
	// tempPrefix starts the name of a file that is being written.
	tempPrefix = ".new-"
	// clockSkew is how far the clocks of the nodes that share a volume may differ.
	clockSkew = time.Hour
)

var errWrongChecksum = errors.New("its content does not have the checksum in its name")

// store is a directory in the layout of remoting's jar cache. No link in it leads out of it.
type store struct {
	root *os.Root
	// shared is set if other users must be able to touch and replace what is written.
	shared bool
}

func (s store) close() {
	_ = s.root.Close() // it is a directory, so nothing can be lost
}

// entry is a regular file in a store.
type entry struct {
	name   string
	size   int64
	usedAt time.Time
}

func (e entry) isTemp() bool {
	return strings.HasPrefix(path.Base(e.name), tempPrefix)
}

// list returns the jars and the temporary files, the most recently used first.
func (s store) list() []entry {
	var all []entry
	for folder := range 1 << (4 * folderDigits) {
		all = append(all, s.listFolder(fmt.Sprintf("%02X", folder))...)
	}
	slices.SortFunc(all, func(a, b entry) int { return b.usedAt.Compare(a.usedAt) })
	return all
}

// listFolder takes a folder that cannot be read for an empty one.
func (s store) listFolder(folder string) []entry {
	dir, err := s.root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	infos, _ := dir.Readdir(folderLimit)
	var found []entry
	for _, info := range infos {
		e := entry{name: path.Join(folder, info.Name()), size: info.Size(), usedAt: info.ModTime()}
		isOurs := isJarName(info.Name()) || e.isTemp()
		if !isOurs || !info.Mode().IsRegular() {
			continue
		}
		// A time in the future would keep a file for ever.
		if time.Until(e.usedAt) > clockSkew {
			e.usedAt = time.Time{}
		}
		found = append(found, e)
	}
	return found
}

func isJarName(name string) bool {
	digits, isJar := strings.CutSuffix(name, ".jar")
	return isJar && len(digits) == fileDigits && strings.Trim(digits, "0123456789ABCDEF") == ""
}

// jarName returns the path that remoting gives to a jar with a SHA-256: its two halves, combined by XOR.
func jarName(sum []byte) string {
	half := len(sum) / 2
	folded := make([]byte, half)
	subtle.XORBytes(folded, sum[:half], sum[half:])
	digits := fmt.Sprintf("%X", folded)
	return digits[:folderDigits] + "/" + digits[folderDigits:] + ".jar"
}

// open opens a file for reading. Since it was listed, a pipe may have taken its place.
func (s store) open(name string) (*os.File, error) {
	file, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fs.ErrInvalid, file.Close())
	}
	return file, nil
}

// copyFrom copies a jar from another store. It appears whole, or not at all.
// The checksum is of the very bytes that are written, so it does not help to change the source meanwhile.
// usedAt is the copy's time. If it is zero, that is now.
func (s store) copyFrom(other store, jar entry, usedAt time.Time) error {
	source, err := other.open(jar.name)
	if err != nil {
		return err
	}
	defer source.Close()
	tempName := path.Join(path.Dir(jar.name), tempPrefix+rand.Text())
	temp, err := s.create(tempName)
	if err != nil {
		return err
	}
	defer s.remove(tempName)
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(temp, sum), io.LimitReader(source, jar.size))
	err = errors.Join(err, temp.Close())
	if err != nil {
		return err
	}
	if jarName(sum.Sum(nil)) != jar.name {
		return errWrongChecksum
	}
	if err := s.root.Chtimes(tempName, usedAt, usedAt); err != nil {
		return err
	}
	return s.root.Rename(tempName, jar.name)
}

// create makes a new file, and its folder.
func (s store) create(name string) (*os.File, error) {
	// The umask must not count in a shared store. Where modes cannot be set, the volume's own apply.
	if s.root.Mkdir(path.Dir(name), 0o777) == nil && s.shared {
		_ = s.root.Chmod(path.Dir(name), 0o777)
	}
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil && s.shared {
		_ = file.Chmod(0o666)
	}
	return file, err
}

// remove does what it can: the store may be read-only, or the file gone.
func (s store) remove(name string) {
	_ = s.root.Remove(name)
}

// has reports whether the store has a file with a jar's name and size.
func (s store) has(jar entry) bool {
	info, err := s.root.Lstat(jar.name)
	return err == nil && info.Mode().IsRegular() && info.Size() == jar.size
}

// touch marks a jar as used now. Unlike with os.Chtimes, the file may be another user's.
func (s store) touch(name string) error {
	file, err := s.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Futimes(int(file.Fd()), nil)
}
