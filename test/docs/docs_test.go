// Package docs keeps the manual in step with the code.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func glob(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(rig.Root(pattern))
		paths = append(paths, found...)
	}
	return paths
}

func TestTheTableOfSettings(t *testing.T) {
	t.Parallel()
	table := "|---|---|---|\n"
	for _, v := range config.Variables() {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", v.Name, v.Default, v.Help)
	}
	if !strings.Contains(read(t, rig.Root("docs/reference/settings.md")), table+"\n") {
		t.Errorf("docs/reference/settings.md must have this table:\n%s", table)
	}
}

func TestEachReasonHasItsEntry(t *testing.T) {
	t.Parallel()
	page := read(t, rig.Root("docs/reference/reasons.md"))
	var documented, declared []cause.Reason
	for _, entry := range regexp.MustCompile(`(?m)^### (\w+)\n\nExit (\d+\b[.,])?`).FindAllStringSubmatch(page, -1) {
		c := cause.Cause{Reason: cause.Reason(entry[1]), Status: 999}
		documented = append(documented, c.Reason)
		if want := strings.TrimSuffix(fmt.Sprint(c.ExitCode()), "999"); strings.TrimRight(entry[2], ".,") != want {
			t.Errorf("%s exits with %q, and the page says %q", c.Reason, want, entry[2])
		}
	}
	for _, constant := range regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(read(t, rig.Root("internal/cause/cause.go")), -1) {
		declared = append(declared, cause.Reason(constant[1]))
	}
	if !slices.Equal(documented, declared) {
		t.Errorf("the page has %v, and the code declares %v", documented, declared)
	}
}

func TestOnlyRealSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for _, path := range glob("*.md", "docs/*.md", "docs/*/*.md", "examples/*.yaml", "examples/*file", "images/hooks/*", "launcher/*.go", "internal/explain/*.go") {
		for _, name := range regexp.MustCompile(`LAUNCHER_[A-Z_]*[A-Z]\b`).FindAllString(read(t, path), -1) {
			if len(config.Unknown(config.Env{name: "x"})) > 0 {
				t.Errorf("%s names %s", path, name)
			}
		}
	}
}

// A block that follows "<!-- file: PATH -->" shows that file, which other tests run.
func TestShownFiles(t *testing.T) {
	t.Parallel()
	marked := regexp.MustCompile("(?s)<!-- file: (\\S+) -->\n```\\w*\n(.*?)```")
	for _, path := range glob("*.md", "docs/*/*.md") {
		for _, block := range marked.FindAllStringSubmatch(read(t, path), -1) {
			if file := read(t, rig.Root(block[1])); block[2] != file {
				t.Errorf("%s must show %s as it is:\n%s", path, block[1], file)
			}
		}
	}
}

func TestLinks(t *testing.T) {
	t.Parallel()
	for _, path := range glob("*.md", "docs/*.md", "docs/*/*.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(t, path), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", "[- ]") + `$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(strings.NewReplacer("'", "", ",", "", ". ", " ").Replace(read(t, target))) {
				t.Errorf("%s links to %s", path, link[0])
			}
		}
	}
}

func TestTheChartKnowsEachSetting(t *testing.T) {
	t.Parallel()
	setByInjection := []string{"LAUNCHER_STATE_DIR", "LAUNCHER_BUILD_URL", "LAUNCHER_GRACE_PERIOD", "LAUNCHER_SIDECARS"}
	var want []string
	for _, v := range config.Variables() {
		if !slices.Contains(setByInjection, v.Name) {
			want = append(want, v.Name)
		}
	}
	if got := regexp.MustCompile(`LAUNCHER_\w+`).FindAllString(read(t, rig.Root("deploy/chart/values.schema.json")), -1); !slices.Equal(got, want) {
		t.Errorf("values.schema.json has %v, want %v", got, want)
	}
}

func TestTheIndexHasEachPage(t *testing.T) {
	t.Parallel()
	index := read(t, rig.Root("docs/README.md"))
	for _, path := range glob("docs/*/*.md") {
		if page := strings.TrimPrefix(path, rig.Root("docs")+"/"); !strings.Contains(index, "]("+page+")") {
			t.Errorf("docs/README.md does not link to %s", page)
		}
	}
}

func TestEachValueOfTheChartIsDescribed(t *testing.T) {
	t.Parallel()
	page := read(t, rig.Root("docs/reference/chart.md"))
	var path []string
	for _, key := range regexp.MustCompile(`(?m)^( *)(\w+):(.*)`).FindAllStringSubmatch(read(t, rig.Root("deploy/chart/values.yaml")), -1) {
		path = append(path[:len(key[1])/2], key[2])
		if name := strings.Join(path, "."); key[3] != "" && !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/reference/chart.md does not describe %s", name)
		}
	}
}
