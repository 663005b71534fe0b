package install_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/command/install"
)

func TestIntoIsRepeatable(t *testing.T) {
	t.Parallel()
	dir := t.TempDir() + "/new"
	self, err := os.Stat("/proc/self/exe")
	if err = errors.Join(err, install.Into(dir), install.Into(dir)); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Size() == self.Size() && info.Mode() == 0o755 {
			got = append(got, entry.Name())
		}
	}
	if len(entries) != 3 || !slices.Equal(got, []string{"jenkins-agent", "jnlp-launcher"}) {
		t.Errorf("of %v, these are whole: %v", entries, got)
	}
}
