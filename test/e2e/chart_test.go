//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestTheChartsValues(t *testing.T) {
	needNode(t)
	helm(t, "lint", "--strict", chart())
	const injection = "--set=injection.enabled=true,image.repository=r,image.tag=1"
	for args, want := range map[string]string{
		"--set=permissions=all": "permissions", "--set=settings.LAUNCHER_TYPO=1": "LAUNCHER_TYPO", "--set=injection.enable=true": "enable",
		"--kube-version=1.29.0":                "set permissions=events",
		injection + ",injection.method=policy": "--kube-version",
	} {
		out, err := rig.Output(exec.Command("helm", "template", chart(), "--kube-version=1.33.0", args))
		if contains(t, out, want); err == nil {
			t.Errorf("%s is not refused", args)
		}
	}
	const api = "--api-versions=admissionregistration.k8s.io/%s/MutatingAdmissionPolicy"
	contains(t, helm(t, "template", chart(), injection, fmt.Sprintf(api, "v1beta1"), fmt.Sprintf(api, "v1")), "/v1\nkind: MutatingAdmissionPolicy\n")
	if out := helm(t, "template", chart(), "--set=permissions=events"); strings.Contains(out, "[pods") || strings.Contains(out, "AdmissionPolicy") {
		t.Errorf("events needs neither pods nor a policy:\n%s", out)
	}
}

func TestTheChartAgreesWithTheKustomization(t *testing.T) {
	needNode(t)
	essence := func(manifests string) string {
		objects, err := kubectl(manifests, "create", "--dry-run=client", "-o", "json", "-f", "-")
		check(t, err)
		jq := exec.Command("jq", "-sS", `map({kind, rules, subjects, role: .roleRef.kind, spec: (.spec | del(.policyName))}) | sort_by(.kind)`)
		jq.Stdin = strings.NewReader(objects)
		out, err := rig.Output(jq)
		check(t, err)
		return strings.ReplaceAll(out, "jenkins-agents", namespace)
	}
	kustomized, err := rig.Output(exec.Command("kubectl", "kustomize", rig.Root("deploy")))
	check(t, err)
	kustomized = strings.ReplaceAll(kustomized, "namespace: jenkins-agents", "namespace: "+namespace)
	if a, b := essence(kustomized), essence(helm(t, "template", chart(), "--no-hooks")); a != b || !strings.Contains(a, "own-only") {
		t.Errorf("the kustomization has\n%s\nand the chart\n%s", a, b)
	}
}

// All objects share etcd's revision, so the watches can be merged into one history.
func TestTheRoleIsLimitedAtEachMoment(t *testing.T) {
	needNode(t)
	var watches []*rig.Process
	for _, resource := range []string{"rbac.authorization.k8s.io/v1/roles", "admissionregistration.k8s.io/v1/validatingadmissionpolicies", "admissionregistration.k8s.io/v1/validatingadmissionpolicybindings", "admissionregistration.k8s.io/v1/validatingwebhookconfigurations"} {
		watch, err := rig.Start(kubectlCommand("get", "--raw", "/apis/"+resource+"?watch=1&resourceVersion=0"))
		check(t, err)
		defer watch.Stop()
		check(t, watch.Await("ADDED"))
		watches = append(watches, watch)
	}
	helm(t, "install", "guarded", chart(), "--set=serviceAccounts={default,new,jenkins-agent}")
	for _, permissions := range []string{"delete", "events", "self-delete", "none"} {
		helm(t, "upgrade", "guarded", chart(), "--reuse-values", "--set=permissions="+permissions)
	}
	helm(t, "rollback", "guarded")
	helm(t, "uninstall", "guarded")

	check(t, rig.Eventually(func() error {
		var history []change
		for _, watch := range watches {
			history = append(history, changes(watch, "guarded")...)
		}
		return replay(t, history)
	}))
}

type change struct {
	Type   string
	Object struct {
		Kind     string
		Metadata struct {
			Name            string
			ResourceVersion int `json:",string"`
		}
		Rules []struct{ Resources []string }
	}
}

func changes(watch *rig.Process, prefix string) (all []change) {
	stdout, _ := watch.Output()
	for line := range strings.Lines(stdout) {
		var c change
		if json.Unmarshal([]byte(line), &c) == nil && strings.HasPrefix(c.Object.Metadata.Name, prefix) {
			all = append(all, c)
		}
	}
	return all
}

// replay checks each moment of a history. It returns an error unless the history is complete: the Role was there three times, and nothing is left.
func replay(t *testing.T, history []change) error {
	t.Helper()
	slices.SortFunc(history, func(a, b change) int { return a.Object.Metadata.ResourceVersion - b.Object.Metadata.ResourceVersion })
	var policyParts, guards, granted, unguarded int
	mayDelete := false
	for _, c := range history {
		added := map[string]int{"ADDED": 1, "DELETED": -1}[c.Type]
		before := mayDelete
		switch c.Object.Kind {
		case "Role":
			mayDelete = c.Type != "DELETED" && strings.HasPrefix(c.Object.Rules[0].Resources[0], "pods")
		case "ValidatingWebhookConfiguration":
			guards += added
		default:
			policyParts += added
		}
		isGrant := mayDelete && !before
		if isGrant {
			granted++
		}
		// At a grant, only a webhook's configuration will do: the policy may not be loaded yet.
		if mayDelete && guards == 0 && (isGrant || policyParts < 2) {
			unguarded++
		}
	}
	if granted != 3 || mayDelete || policyParts+guards > 0 {
		return fmt.Errorf("the Role was granted %d times, and %d objects are left", granted, policyParts+guards)
	}
	if unguarded > 0 {
		t.Errorf("the Role was not limited at %d moments of %+v", unguarded, history)
	}
	return nil
}

// Argo CD shows an object as out of sync if the API server fills in a field of a list that the chart has left out.
func TestTheAPIServerAddsNothingToTheAdmissionObjects(t *testing.T) {
	needNode(t)
	methods := []string{"webhook"}
	if servesPolicies(t) {
		methods = append(methods, "policy")
	}
	for _, method := range methods {
		manifests := helm(t, "template", "in-sync", chart(), withImage, "--no-hooks", "--validate",
			"--set=createServiceAccounts=false,alerts.enabled=true,injection.method="+method)
		var admission string
		for document := range strings.SplitSeq(manifests, "\n---\n") {
			if strings.Contains(document, "\napiVersion: admissionregistration.k8s.io/") {
				admission += "\n---\n" + document
			}
		}
		as := func(where string) string {
			objects, err := kubectl(admission, "create", "--dry-run="+where, "-f", "-", "-o", `jsonpath={.kind} {.spec}{.webhooks}{"\n"}`)
			check(t, err)
			return objects
		}
		if rendered, stored := as("client"), as("server"); rendered != stored || !strings.Contains(stored, "Mutating") {
			t.Errorf("the chart renders\n%s\nand the API server stores\n%s", rendered, stored)
		}
	}
}
