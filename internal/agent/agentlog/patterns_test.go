package agentlog

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// A pattern that no real agent has printed is a guess.
func TestEachPatternHasATranscript(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/*.log")
	var all []byte
	for _, path := range paths {
		transcript, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, transcript...)
	}
	for _, words := range allWords() {
		if !bytes.Contains(all, []byte(words)) {
			t.Errorf("no transcript in testdata has %q", words)
		}
	}
}
