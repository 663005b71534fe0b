package charttest_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	admissionmetrics "k8s.io/apiserver/pkg/admission/metrics"
	mutatingmetrics "k8s.io/apiserver/pkg/admission/plugin/policy/mutating/metrics"
	validatingmetrics "k8s.io/apiserver/pkg/admission/plugin/policy/validating/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

const (
	rulesFile    = "../../deploy/chart/alerts.yaml"
	withOperator = "--api-versions=monitoring.coreos.com/v1"
)

type prometheusRule struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs promtool")
	}
	cases := read(t, "testdata/alerts.yaml")
	rendered := objects[prometheusRule](t, render(t, "alerts: {enabled: true}", withOperator, "--namespace=builds"), "PrometheusRule")[0]
	here := strings.NewReplacer("jnlp-launcher.jenkins-agents", "launcher.builds", "jenkins-agents", "builds")
	for name, files := range map[string]map[string]string{
		"the file":           {"rules.yaml": read(t, rulesFile), "cases.yaml": cases},
		"the PrometheusRule": {"rules.yaml": string(rendered.Spec), "cases.yaml": here.Replace(cases)},
	} {
		dir := t.TempDir()
		for file, content := range files {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if out, err := exec.Command("promtool", "test", "rules", filepath.Join(dir, "cases.yaml")).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func TestPodsOutsideTheSelectorRaiseNoAlert(t *testing.T) {
	t.Parallel()
	out := render(t, "{alerts: {enabled: true, labels: {release: prometheus}}, injection: {podSelector: {matchLabels: {team: a}}}}", withOperator)
	rule := objects[prometheusRule](t, out, "PrometheusRule")[0]
	if strings.Contains(string(rule.Spec), "PodsHaveNoLabel") || rule.Metadata.Labels["release"] != "prometheus" {
		t.Errorf("the rule has the labels %v, and\n%s", rule.Metadata.Labels, rule.Spec)
	}
}

func TestEachAlertHasItsEntry(t *testing.T) {
	t.Parallel()
	page := read(t, "../../docs/how-to/alerts.md")
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, rulesFile), -1) {
		if !strings.Contains(page, "\n## "+alert[1]+"\n") {
			t.Errorf("docs/how-to/alerts.md lacks %s", alert[1])
		}
	}
}

// The API server's own library exports each metric and label that the rules select.
func TestTheAPIServersMetricsExist(t *testing.T) {
	admissionmetrics.Metrics.ObserveWebhookFailOpen(t.Context(), "webhook", "admit")
	mutatingmetrics.Metrics.ObserveAdmission(t.Context(), 0, "policy", "binding", mutatingmetrics.MutationNoError)
	validatingmetrics.Metrics.ObserveAudit(t.Context(), 0, "policy", "binding", validatingmetrics.ValidationNoError)
	families, err := legacyregistry.DefaultGatherer.Gather()
	if err != nil {
		t.Fatal(err)
	}
	labels := map[string][]string{}
	for _, family := range families {
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels[family.GetName()] = append(labels[family.GetName()], label.GetName())
		}
	}
	selectors := regexp.MustCompile(`(apiserver_\w+)(\{.*?\})?`).FindAllStringSubmatch(read(t, rulesFile), -1)
	for _, selector := range selectors {
		if labels[selector[1]] == nil {
			t.Errorf("there is no metric %s", selector[1])
		}
		for _, label := range regexp.MustCompile(`(\w+)[!=]`).FindAllStringSubmatch(selector[2], -1) {
			if !slices.Contains(labels[selector[1]], label[1]) {
				t.Errorf("%s has no label %s", selector[1], label[1])
			}
		}
	}
	if len(selectors) < 3 {
		t.Errorf("only these were found: %v", selectors)
	}
}
