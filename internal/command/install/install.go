// Package install copies the running binary, for an init container with no shell.
package install

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const binary = "jnlp-launcher"

// Into puts one copy of the binary in dir, and links to it under each of its other names.
// Each file appears whole or not at all.
func Into(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("cannot create %s: %w", dir, files.WithoutPath(err))
	}
	if err := copySelf(filepath.Join(dir, binary)); err != nil {
		return fmt.Errorf("cannot install %s in %s: %w", binary, dir, files.WithoutPath(err))
	}
	if err := linkNames(dir); err != nil {
		return fmt.Errorf("cannot install the links in %s: %w", dir, files.WithoutPath(err))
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

// linkNames makes relative links, which hold wherever the directory is mounted.
func linkNames(dir string) error {
	for _, name := range []string{"shims", "java", "java/bin"} {
		path := filepath.Join(dir, name)
		// The other containers run as other users, so the umask must not count.
		if err := errors.Join(os.MkdirAll(path, 0o755), os.Chmod(path, 0o755)); err != nil {
			return err
		}
	}
	// Scripts find a JDK's directory with readlink -f. With a hard link, that stays in java/bin.
	inJavaBin := filepath.Join(dir, "java/bin", binary)
	if replaceLink(os.Link, filepath.Join(dir, binary), inJavaBin) != nil {
		// Some network file systems have no hard links.
		if err := replaceLink(os.Symlink, "../../"+binary, inJavaBin); err != nil {
			return err
		}
	}
	for path, target := range symbolicLinks() {
		if err := replaceLink(os.Symlink, target, filepath.Join(dir, path)); err != nil {
			return err
		}
	}
	return nil
}

// symbolicLinks maps each link's path to its target.
func symbolicLinks() map[string]string {
	links := map[string]string{"jenkins-agent": binary, proc.InitName: binary, "java/bin/java": binary}
	for _, name := range []string{"java", "cat", "sleep", "tail"} {
		links["shims/"+name] = "../" + binary
	}
	for _, name := range spec.JDKTools() {
		links["java/bin/"+name] = binary
	}
	return links
}

// replaceLink makes a link in the place of any file, with no moment in which the path is missing.
func replaceLink(link func(target, path string) error, target, path string) error {
	temp := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	if err := link(target, temp); err != nil {
		return err
	}
	defer os.Remove(temp)
	return os.Rename(temp, path)
}
