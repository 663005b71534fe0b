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

func TestHideArguments(t *testing.T) {
	t.Parallel()
	args := []string{strings.Clone("secret"), ""}
	if copies := hideArguments(args); copies[0] != "secret" || args[0] != "\x00\x00\x00\x00\x00\x00" {
		t.Errorf("copies %q, originals %q", copies, args)
	}
}
