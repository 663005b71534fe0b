// Package charttest renders the Helm chart for tests.
package charttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Image is the injector image that Render names.
const Image = "registry.example.com/jnlp-launcher-injector:1"

// Render runs helm template with injection on, and with the given values and arguments.
// It skips the test if there is no helm, except in CI.
func Render(t testing.TB, values string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs helm")
	}
	_, thisFile, _, _ := runtime.Caller(0)
	chart := filepath.Join(filepath.Dir(thisFile), "..", "..", "deploy", "chart")
	repository, tag, _ := strings.Cut(Image, ":")

	helm := exec.Command("helm", "template", "launcher", chart, "--values=-", "--kube-version=1.36.0",
		"--set=injection.enabled=true", "--set=image.repository="+repository, "--set=image.tag="+tag)
	helm.Args = append(helm.Args, args...)
	helm.Stdin = strings.NewReader(values)
	out, err := helm.CombinedOutput()
	return string(out), err
}

// Policy returns the MutatingAdmissionPolicy that the chart makes from the values.
func Policy(t testing.TB, values string) []byte {
	t.Helper()
	out, err := Render(t, values, "--show-only=templates/policy/policy.yaml")
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, out)
	}
	for document := range strings.SplitSeq(out, "\n---\n") {
		if strings.Contains(document, "\nkind: MutatingAdmissionPolicy\n") {
			return []byte(document)
		}
	}
	t.Fatalf("the chart has made no policy:\n%s", out)
	return nil
}
