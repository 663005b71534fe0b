package policy_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/charttest"
	"github.com/jnlp-launcher/jnlp-launcher/webhook/policy"
)

var update = flag.Bool("update", false, "write what the policy gives into the golden files")

// compiled has the policy for each set of values, since helm takes a while.
var compiled = map[string]*policy.Policy{}

func compile(t testing.TB, values string) *policy.Policy {
	t.Helper()
	if compiled[values] == nil {
		p, err := policy.Compile(charttest.Policy(t, values))
		if err != nil {
			t.Fatal(err)
		}
		compiled[values] = p
	}
	return compiled[values]
}

func parse(t testing.TB, manifest string) *unstructured.Unstructured {
	t.Helper()
	pod := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("apiVersion: v1\nkind: Pod\n"+manifest), pod); err != nil {
		t.Fatal(err)
	}
	return pod
}

func apply(t testing.TB, p *policy.Policy, pod *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	result, err := p.Apply(t.Context(), pod)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Each file in testdata has three parts: the chart's values, a pod, and what the policy makes of it.
func TestGoldenPods(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no golden files: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			values, in, out := archive.Files[0], archive.Files[1], &archive.Files[2]
			p := compile(t, string(values.Data))
			pod := parse(t, string(in.Data))
			result := apply(t, p, pod)

			got := "unchanged\n"
			if !cmp.Equal(pod, result) {
				got = format(t, result)
			}
			if *update {
				out.Data = []byte(got)
				if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(out.Data), got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if diff := cmp.Diff(result, apply(t, p, result)); diff != "" {
				t.Errorf("a second pass changes the pod:\n%s", diff)
			}
		})
	}
}

// format returns a pod as YAML, without the two lines that parse adds.
func format(t *testing.T, pod *unstructured.Unstructured) string {
	t.Helper()
	text, err := yaml.Marshal(pod)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimPrefix(string(text), "apiVersion: v1\nkind: Pod\n")
}
