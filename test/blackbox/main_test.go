// Package blackbox tests the built launcher, as PID 1, against stand-ins.
package blackbox

import (
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(rig.Race, m.Run))
}

func TestScripts(t *testing.T) {
	t.Parallel()
	rig.Scripts{Pattern: "testdata/*.txtar"}.Run(t)
}

// Each of these is a failure that users of Jenkins have reported, with its relatives.
func TestFieldReports(t *testing.T) {
	t.Parallel()
	rig.Scripts{Pattern: "testdata/field/*.txtar", Env: []string{"LAUNCHER_CONNECT_TIMEOUT=100ms"}}.Run(t)
}
