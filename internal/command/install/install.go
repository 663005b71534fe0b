// Package install copies the running binary, for an init container with no shell.
package install

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// Into puts the binary in dir under both of its names. Each appears whole or not at all.
func Into(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot create %s: %w", dir, files.WithoutPath(err))
	}
	for _, name := range []string{"jnlp-launcher", "jenkins-agent"} {
		if err := copySelf(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("cannot install %s in %s: %w", name, dir, files.WithoutPath(err))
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
