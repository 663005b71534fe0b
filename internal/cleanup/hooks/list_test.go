package hooks_test

import (
	"os"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

func TestList(t *testing.T) {
	t.Parallel()
	first, second := t.TempDir(), t.TempDir()
	for path, content := range map[string]string{
		first + "/30.sh": "true", second + "/20": "\ufeff#!/bin/sh\r\n", first + "/10": "#!/usr/bin/env no-such-python\n", first + "/README": "text", first + "/.hidden.sh": "true",
		second + "/40": "\xff\xfe#\x00!\x00/\x00b\x00i\x00n\x00/\x00s\x00h\x00", // UTF-16, as PowerShell writes it
	} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	settings, _ := config.Load(config.Env{"LAUNCHER_HOOKS_DIR": first + ":" + second, "LAUNCHER_CLEANUP_COMMAND": "true"})
	listing := hooks.List(&settings)
	var got []string
	for _, hook := range listing.Hooks {
		got = append(got, hook.Name+hook.Missing())
	}
	if want := []string{"10no-such-python", "20", "30.sh", "40", "LAUNCHER_CLEANUP_COMMAND"}; !slices.Equal(got, want) || len(listing.Skipped) != 1 {
		t.Errorf("hooks %q, skipped %q", got, listing.Skipped)
	}
}
