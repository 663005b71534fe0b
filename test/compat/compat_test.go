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
