//go:build jenkins

package jenkins

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
)

// These are the shared jar caches of the benchmarks.

// withCache returns the argument for helm that gives agents a directory of the node.
func withCache(dir string) string {
	return "--set=jarCache.volume.hostPath.path=" + dir
}

// newCache returns an empty cache that any user can write.
func newCache(b *testing.B) string {
	b.Helper()
	dir := cluster.WorkDir("jars-" + rand.Text())
	if err := errors.Join(os.Mkdir(dir, 0o777), os.Chmod(dir, 0o777)); err != nil {
		b.Fatal(err)
	}
	return dir
}

// newFullCache returns a cache with 256 MiB of jars that no agent needs.
// Only root can write it, so it stays that way.
func newFullCache(b *testing.B) string {
	b.Helper()
	dir := cluster.WorkDir("full-jars")
	jar := make([]byte, 2<<20)
	for range 128 {
		_, _ = rand.Read(jar) // it never fails
		sum := sha256.Sum256(jar)
		subtle.XORBytes(sum[:16], sum[:16], sum[16:])
		path := fmt.Sprintf("%s/%X/%X.jar", dir, sum[:1], sum[1:16])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, jar, 0o644)); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// newHostileCache returns a cache with a million files under jars' names, none of which has that checksum.
// Some are pipes, links or sparse files of 1 TB. Only root can write it, so it stays that way.
func newHostileCache(b *testing.B) string {
	b.Helper()
	dir := newCache(b)
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "nr_inodes=0,mode=755"); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // the cluster's end would do it too
	sparse := func(size int64) func(string) error {
		return func(path string) error { return errors.Join(os.WriteFile(path, nil, 0o644), os.Truncate(path, size)) }
	}
	kinds := []func(path string) error{
		sparse(1 << 40),
		sparse(1 << 20),
		func(path string) error { return syscall.Mkfifo(path, 0o644) },
		func(path string) error { return os.Symlink("/dev/zero", path) },
		sparse(0),
	}
	for i := range 1_000_000 {
		path := fmt.Sprintf("%s/%02X/%030X.jar", dir, i%256, i)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), kinds[i%len(kinds)](path)); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}
