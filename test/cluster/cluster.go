// Package cluster starts the test cluster, runs a suite on its node, and builds the images for it.
package cluster

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// nodeVariable holds the work directory of a test process that runs on the node.
const nodeVariable = "E2E_NODE"

// OnNode reports whether this process runs on the node of the test cluster.
func OnNode() bool {
	return os.Getenv(nodeVariable) != ""
}

// WorkDir returns a path in the directory that lasts as long as the suite.
func WorkDir(name string) string {
	return filepath.Join(os.Getenv(nodeVariable), name)
}

// Minicluster returns a command of the script that runs the cluster.
func Minicluster(args ...string) *exec.Cmd {
	return exec.Command(rig.Root("test/e2e/minicluster.sh"), args...)
}

// NewWorkDir makes the directory for RunOnNode. The caller removes it.
func NewWorkDir() (string, error) {
	dir, err := os.MkdirTemp("", "e2e-")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		os.Chmod(dir, 0o755),
		os.Setenv("MINICLUSTER_DIR", dir+"/cluster"),
		os.Setenv("CNI_PATH", cmp.Or(os.Getenv("CNI_PATH"), "/usr/lib/cni")))
}

// RunOnNode runs this program again, on the node of a new cluster, and returns its exit code.
func RunOnNode(dir string, args []string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = rig.Output(Minicluster("down")) }()
	if _, err := rig.Output(Minicluster("up")); err != nil {
		return 0, err
	}
	cmd := Minicluster(append([]string{"run", "env", nodeVariable + "=" + dir, self}, args...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	_ = cmd.Run() // the exit code tells
	return cmd.ProcessState.ExitCode(), nil
}
