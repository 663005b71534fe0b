package state

import (
	"strings"
	"unicode"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// wordLimit is the longest reason or state that a record may have.
const wordLimit = 64

// valid accepts the reasons and states of a later release, as long as they are plain words.
func valid(r record.Record) bool {
	if r.Phase < record.Running || r.Verdict.Status < 0 || r.Verdict.Status > 255 {
		return false
	}
	return isWord(string(r.Verdict.Reason)) && isWord(string(r.LastFailure.Reason)) && isWord(string(r.Link))
}

func isWord(s string) bool {
	other := func(c rune) bool { return c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	return len(s) <= wordLimit && !strings.ContainsFunc(s, other)
}
