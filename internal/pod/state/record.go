package state

import (
	"strings"
	"unicode"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// wordLimit is the longest reason or state that a record may have.
const wordLimit = 64

// stored is a record in its file.
//
// The first release drops a record whose reason it does not know. So a later reason has a field of its own.
type stored struct {
	record.Record
	Reason cause.Reason `json:"verdictReason,omitempty"`
}

// firstReason returns the nearest reason that the first release knows. It has the same exit code.
func firstReason(reason cause.Reason) cause.Reason {
	switch reason {
	case cause.DependencyNotReady:
		return cause.Unreachable
	case cause.StartHookFailed:
		return cause.InvalidConfig
	}
	return reason
}

func toStored(r record.Record) stored {
	s := stored{Record: r}
	s.Verdict.Reason = firstReason(r.Verdict.Reason)
	if s.Verdict.Reason != r.Verdict.Reason {
		s.Reason = r.Verdict.Reason
	}
	return s
}

func (s stored) load() record.Record {
	if s.Reason != "" && firstReason(s.Reason) == s.Verdict.Reason {
		s.Verdict.Reason = s.Reason
	}
	return s.Record
}

// valid accepts the reasons and states of a later release, as long as they are plain words.
func (s stored) valid() bool {
	if s.Phase < record.Running || s.Verdict.Status < 0 || s.Verdict.Status > 255 {
		return false
	}
	return isWord(string(s.Verdict.Reason)) && isWord(string(s.LastFailure.Reason)) && isWord(string(s.Link))
}

func isWord(s string) bool {
	other := func(c rune) bool { return c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	return len(s) <= wordLimit && !strings.ContainsFunc(s, other)
}
