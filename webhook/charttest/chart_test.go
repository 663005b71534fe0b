package charttest_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/charttest"
)

func render(t *testing.T, values string, args ...string) string {
	t.Helper()
	out, err := charttest.Render(t, values, args...)
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, out)
	}
	return out
}

func TestTheMethodFollowsTheCluster(t *testing.T) {
	t.Parallel()
	const (
		policy  = "kind: MutatingAdmissionPolicy\n"
		webhook = "kind: MutatingWebhookConfiguration\n"
		beta    = "--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"
	)
	for args, want := range map[string]string{
		"--kube-version=1.36.0":                                   "k8s.io/v1\n" + policy + "metadata:",
		"--kube-version=v1.33.5-eks-113cf36":                      webhook,
		"--kube-version=1.34.3 " + beta:                           "k8s.io/v1beta1\n" + policy + "metadata:",
		"--set=injection.method=webhook":                          webhook,
		"--set=injection.method=webhook,webhook.certManager=true": "cert-manager.io/inject-ca-from",
	} {
		out := render(t, "", strings.Fields(args)...)
		hasBoth := strings.Contains(out, webhook) && strings.Contains(out, policy+"metadata:")
		if !strings.Contains(out, want) || hasBoth {
			t.Errorf("with %s the chart lacks %q, or has both methods", args, want)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--set=injection.percent=101":                         "percent",
		"--set=injection.mode=dry-run":                        "mode",
		"--set=settings.LAUNCHER_TYPO=1":                      "LAUNCHER_TYPO",
		"--set=caBundle=ca.pem":                               "--set-file",
		"--set=injection.method=policy --kube-version=1.33.0": "injection.method=auto",
	} {
		if out, err := charttest.Render(t, "", strings.Fields(args)...); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s is not refused with %q: %v\n%s", args, want, err, out)
		}
	}
}

// Argo CD renders the chart as helm template does. It applies a lower sync wave first.
func TestWhatArgoCDNeeds(t *testing.T) {
	t.Parallel()
	kindAndName := regexp.MustCompile(`(?m)^kind: (\w+)\nmetadata:(?:\n  name: |.*"name":)(\S+)`)
	var seen []string
	for document := range strings.SplitSeq(render(t, ""), "\n---\n") {
		found := kindAndName.FindStringSubmatch(document)
		if found == nil {
			continue
		}
		kind, object := found[1], found[1]+" "+found[2]
		if slices.Contains(seen, object) {
			t.Errorf("there are two of %s", object)
		}
		seen = append(seen, object)
		if strings.HasPrefix(kind, "ValidatingAdmissionPolicy") != strings.Contains(document, `sync-wave":"-1"`) {
			t.Errorf("the policy for deletions alone must come before the Role, but see %s", object)
		}
		if kind == "ServiceAccount" && !strings.Contains(document, "Prune=false,Delete=false") {
			t.Errorf("%s may be deleted", object)
		}
	}
	if len(seen) < 8 {
		t.Errorf("only these objects were found: %v", seen)
	}
	if strings.Contains(render(t, "createServiceAccounts: false"), "\nkind: ServiceAccount\n") {
		t.Error("a service account is created against the values")
	}
}
