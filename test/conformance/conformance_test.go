//go:build conformance

// Package conformance runs the real agent.jar under the launcher, against
// remoting's real server side.
package conformance

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, func() int {
		if err := rig.BuildRemoting(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return m.Run()
	}))
}

func TestScripts(t *testing.T) {
	t.Parallel()
	script := cmp.Or(os.Getenv("AGENT_SCRIPT"), rig.Root("test/nodes/jenkins-agent"))
	java, err := filepath.EvalSymlinks(rig.Java()[0])
	if err != nil {
		t.Fatal(err)
	}
	env := append(rig.RealEnv(), "SCRIPT="+script, "JDK="+filepath.Dir(filepath.Dir(java)))
	if unix.Access("/dev/fuse", unix.R_OK|unix.W_OK) == nil {
		env = append(env, "FUSE=1")
	}
	rig.Scripts{Pattern: "testdata/*.txtar", Env: env, Controller: rig.NewRemoting}.Run(t)
}

var modes = map[string][]string{
	"tcp":       {"JENKINS_TUNNEL=jenkins-agent:50000"},
	"websocket": {"JENKINS_WEB_SOCKET=true"},
	"direct":    {"JENKINS_URL=", "JENKINS_DIRECT_CONNECTION=jenkins:50000", "JENKINS_PROTOCOLS=JNLP4-connect"},
}

func TestEachMode(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"life", "plugin-socket", "no-pids-left"} {
		for mode, env := range modes {
			t.Run(script+"-"+mode, func(t *testing.T) {
				t.Parallel()
				// The limit on processes is for each user, so each mode has its own.
				user := fmt.Sprint("USER_ID=", 4300+len(mode))
				scripts := rig.Scripts{Env: slices.Concat(rig.RealEnv(), env, []string{user}), Controller: rig.NewRemoting}
				scripts.RunFile(t, script+".txtar")
			})
		}
	}
}

func TestTrueState(t *testing.T) {
	t.Parallel()
	for mode, env := range modes {
		for _, way := range []string{"PLAIN", "PROXY", "KEEPALIVE", "WRAPPER"} {
			t.Run(mode+"-"+way, func(t *testing.T) {
				t.Parallel()
				rig.Scripts{Env: slices.Concat(rig.RealEnv(), env, []string{way + "=1"}), Controller: rig.NewRemoting}.RunFile(t, "true-state.txtar")
			})
		}
	}
}
