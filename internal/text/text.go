// Package text tidies what people type and what servers send.
package text

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	bom      = "\ufeff"
	ellipsis = "..."
)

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

// Unix returns a file's content without a byte order mark and with LF line ends.
func Unix(data []byte) []byte {
	lineEnd := "\r\n"
	if bytes.IndexByte(data, '\n') < 0 {
		lineEnd = "\r"
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte(bom)), []byte(lineEnd), []byte("\n"))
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
