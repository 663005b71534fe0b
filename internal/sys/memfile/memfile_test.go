package memfile_test

import (
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/memfile"
)

func TestThePathWorksUntilClose(t *testing.T) {
	file, err := memfile.New("name", []byte("content"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"content", "content", ""} { // each reader starts at the beginning
		if want == "" {
			_ = file.Close()
		}
		if got, _ := os.ReadFile(file.Path); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
