package text_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

func TestValue(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		" a \n": "a", `"a"`: "a", "' a '\r\n": "a", "\ufeffa\u00a0": "a", `"a" "b"`: `"a" "b"`, `"a'`: `"a'`, `"`: `"`, `""`: "",
	} {
		if got := text.Value(typed); got != want {
			t.Errorf("Value(%q) = %q, want %q", typed, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b[2J\r\n\xff\u202e信息", 20)
	f.Add(strings.Repeat("é", 50), 10)
	f.Fuzz(func(t *testing.T, s string, limit int) {
		limit = 3 + max(limit%200, 0)
		line := text.Line(s, limit)
		if len(line) > limit || !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("Line(%q, %d) = %q", s, limit, line)
		}
		if again := text.Line(line, limit); again != line {
			t.Fatalf("a second pass turns %q into %q", line, again)
		}
	})
}

func TestLines(t *testing.T) {
	t.Parallel()
	var got []string
	lines := text.Lines{Limit: 5, Each: func(line []byte) { got = append(got, string(line)) }}
	for _, piece := range []string{"a", "b\r\n\nmuch too", " long\nend"} {
		_, _ = lines.Write([]byte(piece))
	}
	lines.Flush()
	if want := []string{"ab", "", "much ", "end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDecode(t *testing.T) {
	t.Parallel()
	for saved, want := range map[string]string{
		"\ufeffa\r\nb": "a\nb", "a\rb": "a\nb", "\xff\xfea\x00\r\x00\n\x00b\x00": "a\nb", "tr -d '\r'\n\xe9": "tr -d '\r'\n\xe9",
	} {
		if got := string(text.Decode([]byte(saved))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", saved, got, want)
		}
	}
}
