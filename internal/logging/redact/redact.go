// Package redact keeps secrets out of text, also where Java's usage text has
// wrapped one over several lines.
package redact

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

const (
	// Masking anything shorter would shred the log and protect nothing.
	minLength = 4
	// maxGap bounds the line break and indentation inside a wrapped secret.
	maxGap   = 128
	ellipsis = "..."
)

// Secrets is a set of values to hide. The zero value hides nothing.
type Secrets struct {
	values [][]byte // longest first
}

// New returns a set of the given values.
func New(values ...string) Secrets {
	var s Secrets
	for _, value := range values {
		if len(value) >= minLength {
			quoted := strconv.Quote(value)
			s.values = append(s.values, []byte(value), []byte(quoted[1:len(quoted)-1]))
		}
	}
	return s.With(Secrets{})
}

// With returns the secrets of two sets.
func (s Secrets) With(more Secrets) Secrets {
	s.values = slices.Concat(s.values, more.values)
	slices.SortFunc(s.values, func(a, b []byte) int {
		return cmp.Or(len(b)-len(a), bytes.Compare(a, b))
	})
	s.values = slices.CompactFunc(s.values, bytes.Equal)
	return s
}

// String returns text with every secret masked, also one that was cut off by "...".
func (s Secrets) String(text string) string {
	stream := s.Stream()
	parts := bytes.Split(stream.Close(stream.Append(nil, []byte(text))), []byte(ellipsis))
	for i, part := range parts[:len(parts)-1] {
		longest := 0
		for _, secret := range s.values {
			for n := min(len(secret), len(part)); n > longest && n >= minLength; n-- {
				if bytes.HasSuffix(part, secret[:n]) {
					longest = n
				}
			}
		}
		if longest > 0 {
			parts[i] = slices.Concat(part[:len(part)-longest], []byte(Mask))
		}
	}
	return string(bytes.Join(parts, []byte(ellipsis)))
}

// Stream returns a redactor for text that arrives in pieces.
func (s Secrets) Stream() *Stream {
	return &Stream{secrets: s.values, next: make([]int, len(s.values))}
}

// Stream masks secrets across the boundaries of its input. It holds back the
// end of the input for as long as that could be the start of a secret.
type Stream struct {
	secrets [][]byte
	next    []int // for each secret, the next place in pending where it may start

	pending      []byte
	shown        int  // bytes of pending that Idle has let out
	partialMatch bool // pending holds enough of a secret to be worth hiding
}

// Append adds to out what can be shown once data has arrived.
func (s *Stream) Append(out, data []byte) []byte {
	s.pending = append(s.pending, data...)
	return s.scan(out, false)
}

// Idle adds to out the few bytes that were held back by coincidence, so that
// the last line of a quiet process appears. Should they start a secret after
// all, the rest of it is still masked.
func (s *Stream) Idle(out []byte) []byte {
	if s.partialMatch {
		return out
	}
	out = append(out, s.pending[s.shown:]...)
	s.shown = len(s.pending)
	return out
}

// EndLine adds to out the end of a line that has only the first few characters of a secret in it.
// One line in 16 ends so by chance, and another writer's line would split it while it is held back.
// Should those characters start a secret after all, the rest of it is still masked.
func (s *Stream) EndLine(out []byte) []byte {
	held, isLineEnd := bytes.CutSuffix(s.pending, []byte("\n"))
	if !isLineEnd || len(held) >= minLength {
		return out
	}
	return s.Idle(out)
}

// Close adds to out all that is left.
func (s *Stream) Close(out []byte) []byte {
	return s.scan(out, true)
}

func (s *Stream) scan(out []byte, final bool) []byte {
	for i := range s.next {
		s.next[i] = -1
	}
	s.partialMatch = false
	copied := s.shown
	at := s.candidate(0)
	for at < len(s.pending) {
		length, undecided := s.matchAt(at, final)
		if undecided {
			break
		}
		if length > 0 && at+length > copied {
			out = append(append(out, s.pending[copied:max(at, copied)]...), Mask...)
			copied = at + length
		}
		at = s.candidate(at + max(length, 1))
	}
	out = append(out, s.pending[copied:max(at, copied)]...)
	s.shown = max(copied-at, 0)
	s.pending = s.pending[:copy(s.pending, s.pending[at:])]
	return out
}

// candidate returns the first place from at on where a secret may start.
func (s *Stream) candidate(at int) int {
	first := len(s.pending)
	for i, secret := range s.secrets {
		if s.next[i] < at {
			s.next[i] = at + start(s.pending[at:], secret)
		}
		first = min(first, s.next[i])
	}
	return first
}

// start returns the first place in data that has the secret's first byte, and
// after it the second, a line break or the end. Without one, it returns the end.
func start(data, secret []byte) int {
	at := bytes.IndexByte(data, secret[0])
	if at < 0 {
		return len(data)
	}
	// A secret is hexadecimal, so its first byte is too common in a log to stop at each.
	for first, second := secret[0], secret[1]; at+1 < len(data); at++ {
		if next := data[at+1]; data[at] == first && (next == second || next == '\n' || next == '\r') {
			return at
		}
	}
	if data[at] != secret[0] {
		return len(data)
	}
	return at
}

// matchAt returns the length of the secret at a place, if there is one.
func (s *Stream) matchAt(at int, final bool) (length int, undecided bool) {
	for _, secret := range s.secrets {
		used, matched := match(s.pending[at:], secret)
		if matched == len(secret) {
			s.partialMatch = undecided
			return used, undecided
		}
		if !final && at+used == len(s.pending) {
			undecided = true
			s.partialMatch = s.partialMatch || matched >= min(8, len(secret)/2)
		}
	}
	return 0, undecided
}

// match follows secret through data, over line breaks and the indentation
// after them. It returns how far it got in each.
func match(data, secret []byte) (used, matched int) {
	for used < len(data) && matched < len(secret) {
		switch c := data[used]; {
		case c == secret[matched]:
			used++
			matched++
		case matched > 0 && (c == '\n' || c == '\r'):
			end := min(len(data), used+maxGap)
			gap := end - used - len(bytes.TrimLeft(data[used:end], "\r\n "))
			if gap == maxGap {
				return used, matched
			}
			used += gap
			// Wrapping swallows the spaces at the break.
			for matched < len(secret)-1 && secret[matched] == ' ' {
				matched++
			}
		default:
			return used, matched
		}
	}
	return used, matched
}
