package spec

import (
	"errors"
	"strings"
)

// splitWords splits a value as a shell would, without expanding anything but a
// leading "~/".
func splitWords(s, home string) ([]string, error) {
	var words []string
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && i+1 < len(s) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\\n", s[i+1]) >= 0):
			i++
			if s[i] != '\n' {
				word = append(word, s[i])
				inWord = true
			}
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			quote = c
			inWord = true
		case strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, string(word))
				word = word[:0]
				inWord = false
			}
		case c == '#' && !inWord:
			for i < len(s) && s[i] != '\n' {
				i++
			}
		case !inWord && home != "" && strings.HasPrefix(s[i:], "~/"):
			word = append(word, home...)
			inWord = true
		default:
			word = append(word, c)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}

// splitJVMOptions splits JAVA_TOOL_OPTIONS and its like as the JVM does: it knows
// quotes, and neither backslashes nor comments. The JVM reports an open quote itself.
func splitJVMOptions(s string) (words []string) {
	var word strings.Builder
	var quote rune
	for _, c := range s + " " {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 || !strings.ContainsRune(" \t\r\n", c):
			word.WriteRune(c)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words
}
