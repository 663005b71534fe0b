// Package jenkins runs builds on a real Jenkins with the Kubernetes plugin, with the launcher and without it.
// CONTRIBUTING.md describes the cases. The tests without the build tag check only the cases' files and the manual.
package jenkins

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// way is how a case's pods get the launcher.
type way string

const (
	stock way = "stock" // not at all
	chart way = "chart" // by injection
	// deleting is chart with permissions=delete.
	deleting way = "delete"
	image    way = "image" // as their image's entrypoint, with no chart
)

var ways = []way{stock, chart, deleting, image}

func (w way) injects() bool {
	return w == chart || w == deleting
}

// buildCase is a file in testdata.
type buildCase struct {
	name, path, text string
	ways             []way
	// isCrowd is set if it has many pods at once.
	isCrowd bool
}

func readCases(t *testing.T) (cases []buildCase) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		c := buildCase{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), path: path, text: read(t, path)}
		if line := regexp.MustCompile(`(?m)^ways (.*)`).FindStringSubmatch(c.text); line != nil {
			for name := range strings.FieldsSeq(line[1]) {
				c.ways = append(c.ways, way(name))
			}
		}
		c.isCrowd = regexp.MustCompile(`(?m)^crowd$`).MatchString(c.text)
		cases = append(cases, c)
	}
	return cases
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEachCaseIsComplete(t *testing.T) {
	for _, c := range readCases(t) {
		if len(c.ways) == 0 || slices.ContainsFunc(c.ways, func(w way) bool { return !slices.Contains(ways, w) }) {
			t.Errorf("%s has the ways %v, and may have %v", c.path, c.ways, ways)
		}
		for _, command := range []string{"result", "pods", "nothing-left"} {
			if !regexp.MustCompile(`(?m)^(\[\S+\] )*` + command + `\b`).MatchString(c.text) {
				t.Errorf("%s has no %q", c.path, command)
			}
		}
	}
}
