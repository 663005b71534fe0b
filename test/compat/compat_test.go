//go:build compat

// Package compat runs the earlier releases next to this build, since the containers
// of one pod may have any of them.
package compat

import (
	"fmt"
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// releases are the commits that users have, oldest first.
var releases = []string{"09ef09d", "c2fa934"}

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, func() int {
		for _, release := range releases {
			if err := build(release); err != nil {
				fmt.Fprintf(os.Stderr, "cannot build %s; this needs a clone with its history: %v\n", release, err)
				return 1
			}
		}
		return m.Run()
	}))
}

// build makes a release's binary, which is named by its commit.
func build(release string) error {
	if _, err := os.Stat(rig.Bin(release)); err == nil { // in a sandbox it is built already
		return nil
	}
	const script = `
		mkdir "$1.src"
		git -C "$0" archive -o "$1.tar" "$2"
		tar -xf "$1.tar" -C "$1.src"
		CGO_ENABLED=0 go build -C "$1.src" -trimpath -buildvcs=false -o "$1" ./cmd/jnlp-launcher`
	return rig.Run("sh", "-ec", script, rig.Root(""), rig.Bin(release), release)
}

func TestMixedPod(t *testing.T) {
	t.Parallel()
	for _, release := range releases {
		for name, env := range map[string][]string{
			"old-agent":   {"AGENT=" + release, "OTHER=jnlp-launcher"},
			"old-sidecar": {"AGENT=jnlp-launcher", "OTHER=" + release},
		} {
			scripts := []string{"mixed"}
			if release != releases[0] { // the first release does not drain
				scripts = append(scripts, "drain")
			}
			for _, script := range scripts {
				t.Run(release+"-"+name+"-"+script, func(t *testing.T) {
					t.Parallel()
					rig.Scripts{Env: env}.RunFile(t, script+".txtar")
				})
			}
		}
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			rig.Scripts{Pattern: "testdata/*.txtar", Env: []string{"RELEASE=" + release}}.Run(t)
		})
	}
}
