// Package kubeconfig holds the launcher's kubeconfig editor against kubectl.
package kubeconfig

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

const removed = "kind-e2e"

// writer makes a random kubeconfig, in the many ways that YAML allows.
type writer struct {
	*rand.Rand
	// anchors has the names that later values can refer to, for each kind of value.
	anchors map[string][]string
	count   int
}

func (w *writer) pick(choices ...string) string {
	return choices[w.IntN(len(choices))]
}

// value returns a new value, perhaps with an anchor, or an alias of an earlier value of the same kind.
func (w *writer) value(kind string, text func() string) string {
	if earlier := w.anchors[kind]; len(earlier) > 0 && w.IntN(2) == 0 {
		return "*" + w.pick(earlier...) + " "
	}
	value := text()
	if w.IntN(2) == 0 {
		return value
	}
	w.count++
	anchor := fmt.Sprint("a", w.count)
	w.anchors[kind] = append(w.anchors[kind], anchor)
	return "&" + anchor + " " + value
}

func (w *writer) scalar() string {
	return w.value("scalar", func() string {
		return w.pick("plain", `"010"`, `'it''s'`, `"a: b # c"`, `"yes"`, `"\u00e9\n"`, `"`+strings.Repeat("long ", 40)+`"`)
	})
}

// body returns the mapping under an entry's key, such as "cluster".
func (w *writer) body(key string) string {
	field := map[string]string{"cluster": "server", "context": "namespace", "user": "token"}[key]
	return w.value(key, func() string {
		if earlier := w.anchors[key]; len(earlier) > 0 && w.IntN(2) == 0 {
			return "{<<: *" + w.pick(earlier...) + " }"
		}
		return "{" + field + ": " + w.scalar() + "}"
	})
}

func (w *writer) name(name string) string {
	return w.value(name, func() string { return w.pick(name, `"`+name+`"`, "'"+name+"'") })
}

func (w *writer) kubeconfig() string {
	text := w.pick("", "---\n", "# a comment\n", "\ufeff") + "apiVersion: v1\nkind: Config\n"
	for _, key := range []string{"cluster", "context", "user"} {
		text += key + "s:\n"
		names := []string{removed, "kind-e2e-2", "production", "staging"}
		w.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		indent := w.pick("", "  ", "    ")
		for _, name := range names[:1+w.IntN(len(names))] {
			layout := w.pick("%[1]s- name: %[2]s\n%[1]s  %[3]s: %[4]s\n", "%s- {name: %s, %s: %s}\n", "%[1]s- name: %[2]s # why\n%[1]s  %[3]s: %[4]s\n\n")
			text += fmt.Sprintf(layout, indent, w.name(name), key, w.body(key))
		}
	}
	text += "current-context: " + w.name(w.pick(removed, "production")) + "\n" + w.pick("", "", "---\nsecond: document\n")
	return strings.ReplaceAll(text, "\n", w.pick("\n", "\n", "\r\n"))
}

// view is a kubeconfig as kubectl reads it.
type view struct {
	Clusters, Contexts, Users []entry
	Current                   string `json:"current-context"`
}

type entry struct {
	Name                   string
	Cluster, Context, User map[string]string
}

func kubectlView(t *testing.T, path string) view {
	t.Helper()
	out, err := exec.Command("kubectl", "--kubeconfig", path, "config", "view", "--raw", "-o", "json").CombinedOutput()
	var v view
	if err != nil || json.Unmarshal(out, &v) != nil {
		text, _ := os.ReadFile(path)
		t.Fatalf("kubectl cannot read this file: %v\n%s\n%s", err, out, text)
	}
	return v
}

func (v view) withoutCluster() view {
	keep := func(entries []entry) []entry {
		return append([]entry(nil), slices.DeleteFunc(entries, func(e entry) bool { return e.Name == removed })...)
	}
	if v.Current == removed {
		v.Current = ""
	}
	return view{keep(v.Clusters), keep(v.Contexts), keep(v.Users), v.Current}
}

func TestKubectlReadsAllElseAsBefore(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("kubectl"); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs kubectl")
	}
	for seed := range uint64(100) {
		text := (&writer{Rand: rand.New(rand.NewPCG(seed, 0)), anchors: map[string][]string{}}).kubeconfig()
		path := t.TempDir() + "/config"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want := kubectlView(t, path).withoutCluster()
		errs := kind.Forget(t.Context(), config.Env{"KUBECONFIG": path}, []string{"e2e"})
		edited, _ := os.ReadFile(path)
		lost := strings.Contains(text, "second") && !strings.Contains(string(edited), "second: document")
		if len(errs) > 0 || lost || !reflect.DeepEqual(kubectlView(t, path), want) {
			t.Fatalf("seed %d: %v\n%s\nhas become\n%s", seed, errs, text, edited)
		}
	}
}

func TestAFileThatCannotBeEditedStaysAsItIs(t *testing.T) {
	t.Parallel()
	for text, why := range map[string]string{
		"current-context: kind-e2e\nclusters: [":                  "did not find expected",
		"base: &list [{name: kind-e2e}]\nclusters: *list\n":       "cannot be edited safely",
		"clusters: &list [{name: kind-e2e}]\nextensions: *list\n": "cannot be edited safely",
	} {
		path := t.TempDir() + "/config"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		errs := kind.Forget(t.Context(), config.Env{"KUBECONFIG": path}, []string{"e2e"})
		if after, _ := os.ReadFile(path); string(after) != text || !strings.Contains(fmt.Sprint(errs), why) {
			t.Errorf("%q has become %q, with %v", text, after, errs)
		}
	}
}
