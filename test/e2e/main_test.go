//go:build e2e

// Package e2e runs the images and the examples on a real kubelet, with a real
// dockerd. The images' bases, the kind nodes and the controller are stand-ins,
// and so is the agent unless AGENT_JAR names the real one.
package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	// policiesVariable tells minicluster.sh whether to serve the MutatingAdmissionPolicy API.
	policiesVariable = "MINICLUSTER_MUTATING_POLICIES"
	// laterTests is the file that names the tests for the second cluster.
	laterTests = "later-tests"
)

var (
	// controller is the address of the stand-in controller's pod.
	controller string
	// namespace is this run's, with deploy/ applied to it.
	namespace = fmt.Sprint("launcher-e2e-", os.Getpid())
	// nodeImage is the archive of a real kind node's image. Without one the nodes are stand-ins.
	nodeImage  = os.Getenv("NODE_IMAGE")
	agentImage = cmp.Or(os.Getenv("E2E_IMAGE"), cluster.AgentImage)
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, func() int {
		code, err := run(m)
		if err != nil {
			fmt.Fprintln(os.Stderr, "e2e:", err)
			return 1
		}
		return code
	}))
}

func run(m *testing.M) (code int, err error) {
	if rig.AgentJar() != "" {
		if err := rig.BuildRemoting(); err != nil {
			return 0, err
		}
	}
	switch {
	case os.Getenv("E2E_ARCHIVE") != "":
		return 0, writeArchive(os.Getenv("E2E_ARCHIVE"))
	case onNode():
		err = cluster.Images{Webhook: true, Teams: teamImages}.Load()
	case os.Getenv("E2E_KUBECONFIG") == "":
		return runOnNewCluster()
	case os.Getenv("E2E_IMAGE") == "":
		err = errors.New("E2E_KUBECONFIG needs E2E_IMAGE: the image from make e2e-image, by a name that the cluster can pull")
	default: // KUBECONFIG alone never chooses a cluster
		err = os.Setenv("KUBECONFIG", os.Getenv("E2E_KUBECONFIG"))
	}
	if err != nil {
		return 0, err
	}
	undo, err := deploy()
	defer undo()
	if err == nil {
		err = startController()
	}
	if err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// needNode is for tests that build images or look at the node's cgroups.
func needNode(tb testing.TB) {
	tb.Helper()
	if !onNode() {
		tb.Skip("this test needs the cluster that make e2e starts by itself")
	}
}

// runOnNewCluster runs this program again, on the node of a cluster of its own.
// If a test has asked for it, a second cluster follows that has no MutatingAdmissionPolicy API.
func runOnNewCluster() (int, error) {
	dir, err := cluster.NewWorkDir()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	// The node has no way out, so what needs a download is done here.
	if err := errors.Join(rig.BuildRelease(lastRelease), rig.Run("go", "-C", rig.Root("webhook"), "mod", "download")); err != nil {
		return 0, err
	}
	code, err := cluster.RunOnNode(dir, os.Args[1:])
	tests, _ := os.ReadFile(filepath.Join(dir, laterTests)) // there is no file if no test has asked
	if err != nil || len(tests) == 0 {
		return code, err
	}
	if err := os.Setenv(policiesVariable, "false"); err != nil {
		return 0, err
	}
	secondCode, err := cluster.RunOnNode(dir, append(os.Args[1:], "-test.run=^("+string(tests[1:])+")$", "-test.bench="))
	return max(code, secondCode), err
}

// needOldCluster puts a test off until the cluster without the MutatingAdmissionPolicy API runs.
func needOldCluster(t *testing.T) {
	t.Helper()
	needNode(t)
	if !servesPolicies(t) {
		return
	}
	if minorVersion(t, "kube-apiserver") >= 36 {
		t.Skip("from Kubernetes 1.36 on, the MutatingAdmissionPolicy API cannot be turned off")
	}
	tests, _ := os.ReadFile(workDir(laterTests)) // the first test finds no file
	check(t, os.WriteFile(workDir(laterTests), append(tests, "|"+t.Name()...), 0o644))
	t.Skip("this test runs afterwards, on a second cluster")
}

// needPolicyAPI is for tests of injection by the MutatingAdmissionPolicy.
func needPolicyAPI(tb testing.TB) {
	tb.Helper()
	if !servesPolicies(tb) {
		tb.Skip("this cluster has no MutatingAdmissionPolicy API")
	}
}

func servesPolicies(tb testing.TB) bool {
	tb.Helper()
	resources, err := kubectl("", "api-resources", "--api-group=admissionregistration.k8s.io", "-o=name")
	check(tb, err)
	return strings.Contains(resources, "mutatingadmissionpolicies.")
}

// needImageVolumes is for tests that mount an image.
func needImageVolumes(tb testing.TB) {
	tb.Helper()
	needNode(tb)
	if minorVersion(tb, "kubelet") < 33 {
		tb.Skip("image volumes need a kubelet of Kubernetes 1.33 or later")
	}
}

// minorVersion returns 34 for a program of Kubernetes 1.34.
func minorVersion(tb testing.TB, program string) (minor int) {
	tb.Helper()
	version, err := rig.Output(exec.Command(program, "--version"))
	check(tb, err)
	_, err = fmt.Sscanf(version, "Kubernetes v1.%d", &minor)
	check(tb, err)
	return minor
}

// deploy applies deploy/ with its one line changed, as a user would. The
// policy gets a name of its own, so that a cluster's real one is left alone.
func deploy() (undo func(), err error) {
	dir, err := os.MkdirTemp("", "deploy-")
	if err != nil {
		return func() {}, err
	}
	undo = func() {
		_ = rig.Run("kubectl", "delete", "--wait=false", "namespace", namespace)
		_ = rig.Run("kubectl", "delete", "--wait=false", "-k", dir)
		_ = os.RemoveAll(dir)
	}
	return undo, errors.Join(
		rig.Run("cp", "-RT", rig.Root("deploy"), dir),
		rig.Run("sed", "-i", "s/^namespace: .*/namespace: "+namespace+"/", dir+"/kustomization.yaml"),
		rig.Run("sed", "-i", "s/jnlp-launcher-own-pod/"+namespace+"/", dir+"/policy.yaml", dir+"/guard.yaml"),
		rig.Run("kubectl", "create", "namespace", namespace),
		rig.Run("kubectl", "apply", "-k", dir))
}

func startController() error {
	err := rig.Eventually(func() error { // until the namespace has its default account
		return rig.Run("kubectl", "-n", namespace, "run", "controller", "--image", agentImage, "--command", "--", "controller")
	})
	if err != nil {
		return err
	}
	return rig.Eventually(func() error {
		log, _ := kubectl("", "logs", "controller")
		if controller, err = kubectl("", "get", "pod", "controller", "-o", "jsonpath={.status.podIP}"); !strings.HasPrefix(log, "ok") || controller == "" {
			return fmt.Errorf("the controller is not up: %s", log)
		}
		return err
	})
}
