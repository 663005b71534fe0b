package charttest_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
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
		"--set=injection.percent=101":                                          "percent",
		"--set=injection.mode=dry-run":                                         "mode",
		"--set=settings.LAUNCHER_TYPO=1":                                       "LAUNCHER_TYPO",
		"--set=injection.method=webhook,webhook.namespace=default":             "agents run in default",
		"--set=jarCache.volume.name=jars":                                      "name",
		"--set=jarCache.volume.nfs.server=a,settings.LAUNCHER_JAR_CACHE=/jars": "Remove one",
		"--set=caBundle=ca.pem":                                                "--set-file",
		"--set=injection.method=policy --kube-version=1.33.0":                  "injection.method=auto",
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
		if strings.HasPrefix(kind, "Validating") != regexp.MustCompile(`sync-wave"?: ?"-1"`).MatchString(document) {
			t.Errorf("only what limits deletions must come before the Role, but see %s", object)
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

func TestABundleHoldsOnlyWholeCertificates(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	whole := encode("CERTIFICATE", server.Certificate().Raw)
	lines := strings.SplitAfter(whole, "\n")
	for bundle, refusal := range map[string]string{
		"\ufeff# A comment\n" + whole + strings.ReplaceAll(whole, "\n", "\r\n"): "",
		"subject=CN = Root\r\nissuer=CN = Root\r\n" + strings.TrimSpace(whole):  "",

		whole + whole[:200]:                     "certificate 2 of caBundle is damaged",
		strings.Replace(whole, lines[3], "", 1): "certificate 1 of caBundle is damaged",
		whole + encode("CERTIFICATE", key):      "certificate 2 of caBundle is damaged",
		whole + encode("PRIVATE KEY", key):      "holds a private key",
		encode("RSA PRIVATE KEY", key) + whole:  "holds a private key",
		whole + encode("PKCS12", key) + whole:   "something else after certificate 1",
		"password: hunter2\n" + whole:           "something else before its first certificate",
	} {
		out, err := charttest.Render(t, "caBundle: "+strconv.Quote(bundle), "--set=injection.enabled="+strconv.FormatBool(refusal == ""))
		if (err != nil) != (refusal != "") || !strings.Contains(out, refusal) || strings.Contains(out, "hunter2") {
			t.Errorf("the bundle\n%s\ngives\n%.300s", bundle, out)
		}
	}
}

func TestTheChartsOwnPodsTakeTheValues(t *testing.T) {
	t.Parallel()
	out := render(t, "ownPods: {tolerations: [{key: builds}], resources: {limits: {cpu: 7}}}", "--show-only=templates/check.yaml")
	if strings.Count(out, `tolerations: [{"key":"builds"}]`) != 2 || strings.Contains(out, "100m") {
		t.Errorf("the Jobs do not have them:\n%s", out)
	}
}
