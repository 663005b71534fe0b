//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	ownPodOnly = "may delete only the pod that its token is bound to"
	// otherSecret is in the spec of each pod but the build's own.
	otherSecret = "the-secret-of-another-pod"
)

// tenant is a build that uses its pod's token, in a namespace with a running and a terminating pod of others.
type tenant struct {
	site
	client        *http.Client
	server, token string
	uids          map[string]string
}

func newTenant(t *testing.T, name string) tenant {
	t.Helper()
	b := tenant{site: newSite(t, name), uids: map[string]string{}}
	b.kubectl("", "create", "serviceaccount", "jenkins-agent")
	for pod, value := range map[string]string{"own": "", "other": otherSecret, "terminating": otherSecret} {
		manifest := withMetadata(spec(`serviceAccountName: jenkins-agent, terminationGracePeriodSeconds: 600,
			containers: [{name: jnlp, image: BUSYBOX, command: [sleep, "600"], env: [{name: VALUE, value: "`+value+`"}]}]`), "name: "+pod)
		b.uids[pod] = b.kubectl(manifest, "create", "-f", "-", "-o", "jsonpath={.metadata.uid}")
	}
	t.Cleanup(func() { b.kubectl("", "delete", "pods", "--all", "--force") })
	b.kubectl("", "wait", "--for=condition=Ready", "pod/terminating", "--timeout=90s")
	b.kubectl("", "delete", "pod", "terminating", "--wait=false")

	b.token = strings.TrimSpace(b.kubectl("", "create", "token", "jenkins-agent", "--bound-object-kind=Pod", "--bound-object-name=own"))
	b.server = b.kubectl("", "config", "view", "--minify", "-o", "jsonpath={.clusters[0].cluster.server}")
	authority := b.await("a certificate", func(out string) bool { return strings.Contains(out, "BEGIN") },
		"", "get", "configmap", "kube-root-ca.crt", "-o", `jsonpath={.data.ca\.crt}`)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	b.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return b
}

// request sends a request for a path below the namespace's pods. The status is 0 if there is no answer.
func (b tenant) request(method, path, body string) (status int, answer string) {
	request, err := http.NewRequest(method, b.server+"/api/v1/namespaces/"+b.name+"/pods"+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+b.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := b.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body) // the status is the verdict
	return response.StatusCode, string(data)
}

// evict asks for an eviction as a dry run, with the UID of some pod as its precondition.
func (b tenant) evict(pod, uidOf string) (status int, answer string) {
	return b.request(http.MethodPost, "/"+pod+"/eviction?dryRun=All", fmt.Sprintf(
		`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}, "deleteOptions": {"preconditions": {"uid": %q}}}`,
		pod, b.uids[uidOf]))
}

// awaitEviction waits until the eviction of a pod gets an answer with some text in it.
func (b tenant) awaitEviction(pod, text string) {
	b.Helper()
	check(b, rig.Eventually(func() error {
		if _, answer := b.evict(pod, pod); !strings.Contains(answer, text) {
			return fmt.Errorf("no %q in the answer to the eviction of %s: %s", text, pod, answer)
		}
		return nil
	}))
}

// cannotEndOthersDuring keeps asking to end another pod, until a change is made and the policy answers.
func (b tenant) cannotEndOthersDuring(what string, change func()) {
	b.Helper()
	ctx, stop := context.WithCancel(b.Context())
	var asking sync.WaitGroup
	defer asking.Wait()
	defer stop()
	asking.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			evicted, _ := b.evict("other", "other")
			deleted, _ := b.request(http.MethodDelete, "/other?dryRun=All", "")
			if evicted/100 == 2 || deleted/100 == 2 {
				b.Errorf("during %s, an eviction got %d and a deletion %d", what, evicted, deleted)
				return
			}
		}
	})
	change()
	b.awaitEviction("other", ownPodOnly)
}

// seesNoOtherPod tries each verb on the other pods, and on their subresources.
func (b tenant) seesNoOtherPod() {
	b.Helper()
	refused := func(what string, status int, answer string) {
		b.Helper()
		if status != http.StatusForbidden || strings.Contains(answer, otherSecret) {
			b.Errorf("%s gives %d: %s", what, status, answer)
		}
	}
	paths := []string{"", "?watch=1&timeoutSeconds=1"}
	for _, pod := range []string{"other", "terminating"} {
		for _, sub := range []string{"", "/status", "/log", "/exec", "/attach", "/portforward", "/proxy", "/binding", "/ephemeralcontainers", "/resize"} {
			paths = append(paths, "/"+pod+sub)
		}
		for _, uidOf := range []string{pod, "own", "none"} {
			status, answer := b.evict(pod, uidOf)
			refused("the eviction of "+pod+" with the UID of "+uidOf, status, answer)
		}
	}
	for _, path := range paths {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			status, answer := b.request(method, path, "{}")
			refused(method+" "+path, status, answer)
		}
	}
	status, answer := b.evict("own", "other") // as if another pod had taken its name
	refused("the eviction of its own name with another UID", status, answer)
	if status, answer := b.evict("own", "own"); status != http.StatusCreated {
		b.Errorf("its own eviction gives %d: %s", status, answer)
	}
}

// leaveUnguarded limits the policy of this run's deploy/ to its namespace, or it would hide a fault of the one under test.
// It also shows that the tenant's requests succeed under a Role that has no policy.
func (b tenant) leaveUnguarded() {
	b.Helper()
	const binding = "validatingadmissionpolicybinding/"
	b.kubectl("", "patch", binding+namespace, "--type=merge", "-p",
		`{"spec": {"matchResources": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "`+namespace+`"}}}}}`)
	b.Cleanup(func() {
		b.kubectl("", "patch", binding+namespace, "--type=merge", "-p", `{"spec": {"matchResources": null}}`)
	})
	b.awaitNoPolicy()
}

func (b tenant) awaitNoPolicy() {
	b.Helper()
	b.kubectl("", "apply", "-f", rig.Root("deploy/rbac.yaml"))
	b.awaitEviction("other", "Success")
	b.kubectl("", "delete", "role,rolebinding", "jnlp-launcher")
	b.awaitEviction("other", "cannot create resource")
}

func TestTheChartLetsNoBuildAtAnotherPod(t *testing.T) {
	b := newTenant(t, "guarded-by-chart")
	b.leaveUnguarded()
	guards := func() string { return b.kubectl("", "get", "validatingwebhookconfigurations", "-o=name") }

	b.cannotEndOthersDuring("an install", func() { b.helm("install", chart()) })
	b.seesNoOtherPod()
	b.cannotEndOthersDuring("an upgrade", func() { b.helm("upgrade", chart()) })
	b.helm("upgrade", chart(), "--set=permissions=events")
	b.awaitNoPolicy()
	b.cannotEndOthersDuring("a rollback", func() { b.helm("rollback") })
	if strings.Contains(guards(), "while-installing") {
		t.Errorf("a hook's copy is left: %s", guards())
	}
	b.helm("uninstall")
	b.awaitNoPolicy()
	if strings.Contains(guards(), b.name) {
		t.Errorf("the chart is uninstalled, and this is left: %s", guards())
	}

	b.cannotEndOthersDuring("an install with injection", func() { b.helm("install", chart(), withImage) })
	b.helm("uninstall")
	b.awaitNoPolicy()

	b.helm("install", lastReleaseDir(t)+"/deploy/chart")
	b.awaitLastReleasesRole()
	b.cannotEndOthersDuring("an upgrade from the last release", func() { b.helm("upgrade", chart()) })
	b.seesNoOtherPod()
}

// awaitLastReleasesRole waits for that release's policy, and shows that its Role gives a terminating pod away.
func (b tenant) awaitLastReleasesRole() {
	b.Helper()
	check(b, rig.Eventually(func() error {
		if _, answer := b.request(http.MethodDelete, "/other?dryRun=All", ""); !strings.Contains(answer, ownPodOnly) {
			return fmt.Errorf("a deletion gives: %s", answer)
		}
		return nil
	}))
	_, answer := b.request(http.MethodDelete, "/terminating?dryRun=All", "")
	contains(b, answer, otherSecret)
}

func TestTheKustomizationLetsNoBuildAtAnotherPod(t *testing.T) {
	b := newTenant(t, "guarded-by-kustomize")
	b.leaveUnguarded()
	apply := func(root string) {
		dir := t.TempDir()
		check(t, rig.Run("cp", "-RT", root+"/deploy", dir))
		check(t, rig.Run("sed", "-i", "s/^namespace: .*/namespace: "+b.name+"/", dir+"/kustomization.yaml"))
		b.kubectl("", "apply", "-k", dir)
	}
	remove := func() {
		b.kubectl("", "delete", "role,rolebinding", "jnlp-launcher")
		b.kubectl("", "delete", "-f", rig.Root("deploy/policy.yaml"), "-f", rig.Root("deploy/guard.yaml"))
	}
	t.Cleanup(remove)

	b.cannotEndOthersDuring("an install", func() { apply(rig.Root("")) })
	b.seesNoOtherPod()
	remove()
	b.awaitNoPolicy()

	apply(lastReleaseDir(t))
	b.awaitLastReleasesRole()
	b.cannotEndOthersDuring("an upgrade from the last release", func() { apply(rig.Root("")) })
	b.seesNoOtherPod()
}

func TestTheCommandThatShowsThePolicy(t *testing.T) {
	page, err := os.ReadFile(rig.Root("SECURITY.md"))
	check(t, err)
	command := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(string(page))[1]
	command = strings.NewReplacer("jenkins-agents", namespace, ":default", ":jenkins-agent").Replace(command)
	out, _ := rig.Output(exec.Command("sh", "-c", command))
	contains(t, out, ownPodOnly)
}
