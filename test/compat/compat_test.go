//go:build compat

// Package compat runs the last release beside this build, since the containers
// of one pod may have either.
package compat

import (
	"fmt"
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// release is the commit that users have.
const release = "09ef09d"

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, func() int {
		if _, err := os.Stat(rig.Bin("release")); err != nil { // in a sandbox it is built already
			err = rig.Run("sh", "-ec", `mkdir "$1.src" && git -C "$0" archive -o "$1.tar" "$2" && tar -xf "$1.tar" -C "$1.src" &&
				CGO_ENABLED=0 go build -C "$1.src" -trimpath -buildvcs=false -o "$1" ./cmd/jnlp-launcher`, rig.Root(""), rig.Bin("release"), release)
			if err != nil {
				fmt.Fprintln(os.Stderr, "cannot build the release; this needs a clone with its history:", err)
				return 1
			}
		}
		return m.Run()
	}))
}

func TestMixedPod(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{
		"old-agent":   {"AGENT=release", "OTHER=jnlp-launcher"},
		"old-sidecar": {"AGENT=jnlp-launcher", "OTHER=release"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Scripts{Env: env}.RunFile(t, "mixed.txtar")
		})
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	rig.Scripts{Pattern: "testdata/*.txtar"}.Run(t)
}
