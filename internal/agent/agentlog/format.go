package agentlog

import (
	"strings"
	"unicode"
)

// format is what the log puts around a message. The user chooses it, so it is
// learned from the agent's first message. The zero value is not learned yet.
type format struct {
	known bool
	// prefix is all that comes before the message on its line, and suffix the first bytes after it.
	prefix, suffix string
	// The logger's name is shown in the prefix or suffix, in a header line, or not at all.
	loggerInLine, loggerInHeader bool
}

const (
	logger = "hudson.remoting."
	digits = "0123456789"
	// delimiters end a message in the usual formats: JSON, XML, colours and brackets.
	delimiters = "\"<\x1b]|"
)

// learnFormat takes the line of "Setting up agent: NAME", cut around those words.
func learnFormat(previous, before, after, name string) format {
	rest, named := strings.CutPrefix(after, name)
	if !named || name == "" {
		rest = after[strings.IndexAny(after+" ", delimiters+" \t"):]
	}
	f := format{
		known:        true,
		prefix:       before,
		suffix:       rest[:min(len(rest), 2)],
		loggerInLine: strings.Contains(before+rest, logger),
	}
	// A header has the time, and ends with the class and perhaps the method.
	if _, source, found := strings.Cut(previous, logger); found && !f.loggerInLine {
		f.loggerInHeader = len(strings.Fields(source)) <= 2 && strings.ContainsAny(previous, digits)
	}
	return f
}

// starts reports whether a record's message starts with words, and returns the rest of the line.
func (f format) starts(line, words string) (rest string, ok bool) {
	before, rest, found := strings.Cut(line, words)
	switch {
	case !found:
		return "", false
	case !f.known:
		return rest, before == "" || strings.HasSuffix(before, ": ") ||
			strings.ContainsAny(before[len(before)-1:], `">]`)
	case !strings.ContainsAny(f.prefix, digits) && !strings.Contains(f.prefix, logger):
		// It is the same for each record.
		return rest, before == f.prefix
	}
	// The time and the source differ between records, but not their shape.
	return rest, before != "" && shape(before[len(before)-1:]) == shape(f.prefix[len(f.prefix)-1:]) &&
		len(strings.Fields(before)) <= len(strings.Fields(f.prefix)) &&
		strings.ContainsAny(before, digits) == strings.ContainsAny(f.prefix, digits)
}

// is reports whether a record's whole message is message.
func (f format) is(line, message string) bool {
	rest, ok := f.starts(line, message)
	if !f.known {
		return ok && (rest == "" || strings.ContainsAny(rest[:1], delimiters))
	}
	return ok && (rest == "" || f.suffix != "" && strings.HasPrefix(shape(rest), shape(f.suffix)))
}

// fromAgent reports whether a record is remoting's own, as far as the format shows.
func (f format) fromAgent(previous, line string) bool {
	return (!f.loggerInLine || strings.Contains(line, logger)) &&
		(!f.loggerInHeader || strings.Contains(previous, logger))
}

// shape makes all digits alike, and all letters.
func shape(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '0'
		case unicode.IsLetter(r):
			return 'a'
		}
		return r
	}, s)
}
