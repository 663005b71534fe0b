//go:build compat

// Package compat runs the last release next to this build, since the containers of one pod may have either.
package compat

import (
	"fmt"
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	lastRelease = "e90c187"
	// firstRelease has stamped the oldest start-up archives that images may hold.
	firstRelease = "09ef09d"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, func() int {
		for _, release := range []string{firstRelease, lastRelease} {
			if err := rig.BuildRelease(release); err != nil {
				fmt.Fprintf(os.Stderr, "cannot build %s; this needs a clone with its history: %v\n", release, err)
				return 1
			}
		}
		return m.Run()
	}))
}

func TestMixedPod(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{
		"old-agent":   {"AGENT=" + lastRelease, "OTHER=jnlp-launcher"},
		"old-sidecar": {"AGENT=jnlp-launcher", "OTHER=" + lastRelease},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Scripts{Pattern: "testdata/*.txtar", Env: env}.Run(t)
		})
	}
}

func TestStartUpArchive(t *testing.T) {
	t.Parallel()
	for _, release := range []string{firstRelease, lastRelease} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			rig.Scripts{Env: []string{"RELEASE=" + release}}.RunFile(t, "archive.txtar")
		})
	}
}
