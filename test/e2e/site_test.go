//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// withImage turns injection on.
const withImage = "--set=injection.enabled=true,image.repository=localhost/jnlp-launcher-injector,image.tag=test"

// site is a namespace of one test's own, with a release of the same name. No test of another site can disturb it.
type site struct {
	*testing.T
	name string
}

func newSite(t *testing.T, name string) site {
	t.Helper()
	needNode(t)
	s := site{T: t, name: name}
	s.kubectl("", "create", "namespace", name)
	t.Cleanup(func() {
		s.helm("uninstall", "--ignore-not-found")
		s.kubectl("", "delete", "namespace", name, name+"-system", "--wait=false", "--ignore-not-found")
	})
	s.await("an account", func(out string) bool { return strings.Contains(out, "default") }, "", "get", "serviceaccounts", "-o=name")
	return s
}

func (s site) tryKubectl(input string, args ...string) (string, error) {
	return kubectl(input, append([]string{"-n", s.name}, args...)...)
}

func (s site) kubectl(input string, args ...string) string {
	s.Helper()
	out, err := s.tryKubectl(input, args...)
	check(s, err)
	return out
}

func (s site) helmCommand(verb string, args ...string) *exec.Cmd {
	return exec.Command("helm", slices.Concat([]string{verb, "-n", s.name, s.name}, args)...)
}

func (s site) helm(verb string, args ...string) string {
	s.Helper()
	out, err := rig.Output(s.helmCommand(verb, args...))
	check(s, err)
	return out
}

// await waits until a condition holds for what a command prints.
func (s site) await(what string, holds func(string) bool, input string, args ...string) (out string) {
	s.Helper()
	check(s, rig.Eventually(func() error {
		if out, _ = s.tryKubectl(input, args...); !holds(out) {
			return fmt.Errorf("expected %s, but kubectl %v gives:\n%s", what, args, out)
		}
		return nil
	}))
	return out
}

// awaitPod waits until the API server would make a pod with some text in it, and returns that pod.
func (s site) awaitPod(pod, text string) string {
	s.Helper()
	has := func(out string) bool { return strings.Contains(out, text) }
	return s.await(text, has, pod, "create", "--dry-run=server", "-o", "json", "-f", "-")
}

// awaitPlainPod waits until the API server would admit a pod without looking at it.
func (s site) awaitPlainPod(pod string) {
	s.Helper()
	isPlain := func(out string) bool {
		return strings.Contains(out, `"Pending"`) && !strings.Contains(out, "jnlp-launcher/status")
	}
	s.await("a plain pod", isPlain, pod, "create", "--dry-run=server", "-o", "json", "-f", "-")
}
