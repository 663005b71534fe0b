// Package install copies the running binary, for an init container with no shell.
package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// Into puts the binary in dir under both of its names, and links to it in dir/shims.
// Each file appears whole or not at all.
func Into(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot create %s: %w", dir, files.WithoutPath(err))
	}
	for _, name := range []string{"jnlp-launcher", "jenkins-agent"} {
		if err := copySelf(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("cannot install %s in %s: %w", name, dir, files.WithoutPath(err))
		}
	}
	if err := linkShims(filepath.Join(dir, "shims")); err != nil {
		return fmt.Errorf("cannot install the shims in %s: %w", dir, files.WithoutPath(err))
	}
	return nil
}

// linkShims makes relative links, which hold wherever the directory is mounted.
func linkShims(dir string) error {
	const target = "../jnlp-launcher"
	// The other containers run as other users, so the umask must not count.
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return err
	}
	for _, name := range []string{"java", "cat", "sleep", "tail"} {
		path := filepath.Join(dir, name)
		if current, _ := os.Readlink(path); current == target {
			continue
		}
		_ = os.Remove(path) // if something is still in the way, Symlink says so
		if err := os.Symlink(target, path); err != nil {
			return err
		}
	}
	return nil
}

func copySelf(path string) error {
	self, err := os.Open("/proc/self/exe") // still this binary after its file was replaced
	if err != nil {
		return err
	}
	defer self.Close()
	return files.Replace(path, self, 0o755)
}
