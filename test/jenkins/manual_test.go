package jenkins

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// excerpt is a block of the manual that follows "<!-- console: CASE, WAY -->".
type excerpt struct {
	page, of string
	way      way
	text     string
}

func readExcerpts(t *testing.T) (excerpts []excerpt) {
	t.Helper()
	pages, _ := filepath.Glob(rig.Root("docs/*/*.md"))
	marked := regexp.MustCompile("(?s)<!-- console: (\\S+), (\\S+) -->\n```text\n(.*?)```")
	for _, page := range append(pages, rig.Root("README.md")) {
		text := read(t, page)
		blocks := marked.FindAllStringSubmatch(text, -1)
		if len(blocks) != strings.Count(text, "<!-- console") {
			t.Errorf("%s has a mark for a console that no block of text follows", page)
		}
		for _, block := range blocks {
			excerpts = append(excerpts, excerpt{page: page, of: block[1], way: way(block[2]), text: block[3]})
		}
	}
	return excerpts
}

// missingLine returns the first line of an excerpt that is not a whole line of the console, in that order.
// In an excerpt, "..." stands for anything.
func missingLine(excerpt, console string) string {
	for line := range strings.Lines(excerpt) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), `\.\.\.`, ".*")
		found := regexp.MustCompile(`(?m)^[ \t]*` + pattern + `[ \t\r]*$`).FindStringIndex(console)
		if found == nil {
			return line
		}
		console = console[found[1]:]
	}
	return ""
}

func TestMissingLine(t *testing.T) {
	const console = "Created Pod: a\n\tHostNotFound: no (b)\nFinished: ABORTED\n"
	for excerpt, want := range map[string]string{
		"Created Pod: ...\n...\nFinished: ABORTED\n": "",
		"HostNotFound: no (...)\n":                   "",
		"HostNotFound\n":                             "HostNotFound\n",
		"Finished: ABORTED\nCreated Pod: a\n":        "Created Pod: a\n",
	} {
		if got := missingLine(excerpt, console); got != want {
			t.Errorf("%q lacks %q, want %q", excerpt, got, want)
		}
	}
}

// The guide's first table quotes consoles. Some case must look for each of those phrases.
func TestTheTroubleshootingGuideQuotesCases(t *testing.T) {
	var expected strings.Builder
	for _, c := range readCases(t) {
		for _, line := range regexp.MustCompile(`(?m)^(\[\S+\] )*(stdout|await) .*\n`).FindAllString(c.text, -1) {
			expected.WriteString(line)
		}
	}
	table, _, _ := strings.Cut(read(t, rig.Root("docs/how-to/troubleshoot.md")), "\n## ")
	symptoms := regexp.MustCompile(`(?m)^\| [^|]*`).FindAllString(table, -1)
	phrases := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Join(symptoms, "\n"), -1)
	if len(phrases) == 0 {
		t.Fatal("the guide quotes nothing")
	}
	for _, phrase := range phrases {
		if !strings.Contains(expected.String(), phrase[1]) {
			t.Errorf("no case expects %q", phrase[1])
		}
	}
}

// make jenkins compares each excerpt with its case's console.
func TestEachExcerptHasItsCase(t *testing.T) {
	cases, excerpts := readCases(t), readExcerpts(t)
	for _, e := range excerpts {
		isItsCase := func(c buildCase) bool { return c.name == e.of && slices.Contains(c.ways, e.way) }
		if !slices.ContainsFunc(cases, isItsCase) {
			t.Errorf("%s shows the console of %s as %s, which does not run", e.page, e.of, e.way)
		}
	}
}
