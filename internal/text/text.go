// Package text cleans up strings: settings as people type them, and the words of
// other programs before they go into a log.
package text

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const ellipsis = "..."

// Trim removes white space and byte order marks from both ends.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// Value trims s and removes a pair of quotes that YAML left around it.
func Value(s string) string {
	s = Trim(s)
	if len(s) < 2 || (s[0] != '"' && s[0] != '\'') || s[len(s)-1] != s[0] {
		return s
	}
	inner := s[1 : len(s)-1]
	if strings.IndexByte(inner, s[0]) >= 0 {
		return s
	}
	return Trim(inner)
}

// Decode returns a file's content as UTF-8, with LF line ends and no byte order mark.
func Decode(data []byte) []byte {
	data, _, _ = transform.Bytes(encoding.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	lineEnd := "\r\n"
	if bytes.IndexByte(data, '\n') < 0 { // otherwise a lone CR may be part of a script
		lineEnd = "\r"
	}
	return bytes.ReplaceAll(data, []byte(lineEnd), []byte("\n"))
}

// Line returns s as one printable line of at most limit bytes. Control
// characters and invalid UTF-8 are written as Go escapes.
func Line(s string, limit int) string {
	var line []byte
	fits := 0 // the longest prefix that leaves room for an ellipsis
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			line = append(line, s[:size]...)
		} else {
			quoted := strconv.Quote(s[:size])
			line = append(line, quoted[1:len(quoted)-1]...)
		}
		s = s[size:]
		if len(line) > limit {
			return string(line[:fits]) + ellipsis
		}
		if len(line) <= limit-len(ellipsis) {
			fits = len(line)
		}
	}
	return string(line)
}

// Excerpt is Line for the words of a server or of Java inside a message.
func Excerpt(s string) string {
	return Line(Trim(s), 300)
}

// Count returns "1 hook" or "2 hooks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
