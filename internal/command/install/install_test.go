package install_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/command/install"
)

func TestEveryNameIsTheOneCopy(t *testing.T) {
	t.Parallel()
	first := t.TempDir() + "/new"
	dir := t.TempDir() + "/moved"
	if err := errors.Join(install.Into(first), install.Into(first), os.Rename(first, dir)); err != nil {
		t.Fatal(err)
	}
	self, selfErr := os.Stat("/proc/self/exe")
	binary, err := os.Stat(dir + "/jnlp-launcher")
	if err = errors.Join(selfErr, err); err != nil {
		t.Fatal(err)
	}
	if binary.Size() != self.Size() || binary.Mode() != 0o755 {
		t.Errorf("the copy has %d of %d bytes, and the mode %v", binary.Size(), self.Size(), binary.Mode())
	}
	var names []string
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		names = append(names, name)
		info, err := os.Stat(filepath.Join(dir, name))
		if err == nil && !os.SameFile(info, binary) {
			t.Errorf("%s is another file", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"jenkins-agent", "jnlp-init", "shims/cat", "java/bin/java", "java/bin/keytool"} {
		if !slices.Contains(names, name) {
			t.Errorf("%s is not among %v", name, names)
		}
	}
}
