package files_test

import (
	"fmt"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

func TestRead(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{"/dev/null": "<nil>", "/dev/zero": "larger than 10 bytes", "/no/such": "no such file or directory", "/": "is a directory"} {
		if _, err := files.Read(path, 10); fmt.Sprint(err) != want {
			t.Errorf("%s: %v, want %s", path, err, want)
		}
	}
}
