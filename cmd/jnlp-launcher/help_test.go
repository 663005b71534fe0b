package main

import (
	"strings"
	"testing"
)

func TestTheUsageHasEveryCommand(t *testing.T) {
	t.Parallel()
	for name := range commands() {
		if !strings.HasPrefix(name, "-") && !strings.Contains(usage, "\n  jnlp-launcher "+name) {
			t.Errorf("the usage lacks %s", name)
		}
	}
}

func TestATitleIsCutToFit(t *testing.T) {
	t.Parallel()
	for before, want := range map[string]string{"launcher\x00": "jnlp-ini\x00", "a\x00-secret\x00abc\x00": "jnlp-init\x00\x00\x00\x00\x00"} {
		line := commandLine(before)
		line.showAgent()
		if string(line) != want {
			t.Errorf("%q has become %q", before, line)
		}
	}
}
