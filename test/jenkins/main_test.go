//go:build jenkins

package jenkins

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

var (
	// address is this machine's, as pods see it. The default is that of the test cluster's node.
	address = cmp.Or(os.Getenv("E2E_ADDRESS"), "10.77.0.1")
	// home is the namespace of the controllers' service account. The names of the cases' namespaces start with it.
	home = fmt.Sprint("jenkins-", os.Getpid())
	// dns serves the agents' pods.
	dns *standin.DNS
	// shared is the controller of each case that does not ask for its own.
	shared *controller
)

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "jenkins:", err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	flag.Parse()
	for _, name := range []string{"JENKINS_WAR", "JENKINS_PLUGINS"} {
		if !filepath.IsAbs(os.Getenv(name)) {
			return 0, errors.New(name + " must be an absolute path")
		}
	}
	switch {
	case cluster.OnNode():
		if err := loadImages(); err != nil {
			return 0, err
		}
	case os.Getenv("E2E_KUBECONFIG") == "":
		return runOnNewCluster()
	case os.Getenv("E2E_ADDRESS") == "":
		return 0, errors.New("E2E_KUBECONFIG needs E2E_ADDRESS: an address of this machine that pods can reach")
	default: // KUBECONFIG alone never chooses a cluster
		if err := os.Setenv("KUBECONFIG", os.Getenv("E2E_KUBECONFIG")); err != nil {
			return 0, err
		}
	}
	return runWithController(m)
}

func runOnNewCluster() (code int, err error) {
	dir, err := cluster.NewWorkDir()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if rig.AgentJar() == "" {
		if err := useAgentOfWar(dir + "/agent.jar"); err != nil {
			return 0, err
		}
	}
	code = rig.Main(false, func() int {
		if err = rig.BuildRemoting(); err != nil {
			return 1
		}
		code, err = cluster.RunOnNode(dir, os.Args[1:])
		return code
	})
	return code, err
}

// useAgentOfWar gives the images the jar that the controller would serve as agent.jar.
func useAgentOfWar(path string) error {
	jar, err := exec.Command("unzip", "-p", os.Getenv("JENKINS_WAR"), "WEB-INF/lib/remoting*.jar").Output()
	if err != nil {
		return fmt.Errorf("cannot take the agent from JENKINS_WAR: %w", err)
	}
	return errors.Join(os.WriteFile(path, jar, 0o644), os.Setenv("AGENT_JAR", path))
}

func runWithController(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "jenkins-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	if dns, err = standin.NewDNSAt(address); err != nil {
		return 0, err
	}
	if err := rig.Run("kubectl", "create", "namespace", home); err != nil {
		return 0, err
	}
	defer func() { _ = rig.Run("kubectl", "delete", "--wait=false", "namespace", home) }()
	if err := install(dir); err != nil {
		return 0, err
	}
	if shared, err = newController(dir + "/shared"); err != nil {
		return 0, err
	}
	defer shared.kill()
	if err := shared.start(); err != nil {
		return 0, err
	}
	return m.Run(), shared.checkWatches()
}

// TestBuilds runs the cases with few pods.
func TestBuilds(t *testing.T) {
	runInEachWay(t, slices.DeleteFunc(readCases(t), func(c buildCase) bool { return c.isCrowd }))
}

// TestCrowds runs the other cases. Beside those above, they would take the CPU from the ones that check a time.
func TestCrowds(t *testing.T) {
	runInEachWay(t, slices.DeleteFunc(readCases(t), func(c buildCase) bool { return !c.isCrowd }))
}

func runInEachWay(t *testing.T, cases []buildCase) {
	t.Helper()
	for _, way := range ways {
		own := slices.DeleteFunc(slices.Clone(cases), func(c buildCase) bool { return !slices.Contains(c.ways, way) })
		if len(own) == 0 {
			continue
		}
		t.Run(string(way), func(t *testing.T) {
			t.Parallel()
			runCases(t, way, own)
		})
	}
}
