package redact_test

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
)

const secret = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func TestString(t *testing.T) {
	t.Parallel()
	secrets := redact.New(secret, `a "b" cd`, "abc")
	for text, want := range map[string]string{
		"x" + secret + secret + "y":                          "x[redacted][redacted]y",
		"(" + secret[:38] + "\r\n      " + secret[38:] + ")": "([redacted])",
		"x" + secret[:20] + "... and so...":                  "x[redacted]... and so...",
		"01" + secret:                                        "01[redacted]",
		"a \"b\"\n    cd, " + `"a \"b\" cd"`:                 `[redacted], "[redacted]"`,
		"abc is too short, and 0123 is no secret":            "abc is too short, and 0123 is no secret",
	} {
		if got := secrets.String(text); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestIdleShowsACoincidenceButNoSecret(t *testing.T) {
	t.Parallel()
	stream := redact.New(secret).Stream()
	if got := string(stream.Idle(stream.Append(nil, []byte("port 50000\n")))); got != "port 50000\n" {
		t.Errorf("a quiet line stays hidden: %q", got)
	}
	if got := string(stream.Idle(stream.Append(nil, []byte("it is "+secret[:38]+"\n")))); got != "it is " {
		t.Errorf("half a secret is shown: %q", got)
	}
}

func TestEndLineShowsAtMostThreeCharactersOfASecret(t *testing.T) {
	t.Parallel()
	for wrap, want := range map[int]string{1: "0\n[redacted]", 3: "012\n[redacted]", 4: "[redacted]", 38: "[redacted]"} {
		stream := redact.New(secret).Stream()
		out := stream.EndLine(stream.Append(nil, []byte(secret[:wrap]+"\n")))
		out = stream.Close(stream.Append(out, []byte(secret[wrap:])))
		if string(out) != want {
			t.Errorf("a secret that is wrapped after %d characters shows as %q", wrap, out)
		}
	}
}

// However the text is cut into pieces, the result is the same, and holds no secret.
func FuzzStream(f *testing.F) {
	f.Add("before ", " after", secret, uint8(7), uint8(38))
	f.Add("aab", "ab\n", "aabaab", uint8(1), uint8(2))
	f.Fuzz(func(t *testing.T, before, after, hidden string, piece, wrap uint8) {
		// Settings are trimmed, and are one line.
		if len(hidden) < 4 || hidden != strings.TrimSpace(hidden) || strings.ContainsAny(hidden, "[]\r\n") || strings.Contains(before+hidden+after, "..") || strings.Contains(redact.Mask, hidden) { //nolint:gocritic // a part of the mask would seem to show
			t.Skip()
		}
		at := 1 + int(wrap)%(len(hidden)-1)
		secrets, text := redact.New(hidden), before+hidden+after+"]"+hidden[:at]+"\n   "+hidden[at:]
		stream := secrets.Stream()
		var out []byte
		for rest := text; rest != ""; {
			n := min(len(rest), 1+int(piece))
			out, rest = stream.Append(out, []byte(rest[:n])), rest[n:]
		}
		got := string(stream.Close(out))
		if got != secrets.String(text) || strings.Contains(got, hidden) || strings.Count(got, redact.Mask) < 2 {
			t.Fatalf("%q becomes %q in pieces, and %q whole", text, got, secrets.String(text))
		}
		if plain := redact.New("\x00" + before + after).String(before + after); !strings.Contains(before+after, `\x00`) && plain != before+after {
			t.Fatalf("text without a secret has changed to %q", plain)
		}
	})
}
