package spec

import (
	"fmt"
	"os"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// fileAccess says which of the files that the settings name are read.
type fileAccess string

const (
	allFiles fileAccess = "all"
	// regularFiles leaves out pipes, which may hang, and can be read only once.
	regularFiles fileAccess = "regular"
	noFiles      fileAccess = "none"
)

// unreadValue stands in for a secret whose file has not been read. It is a valid header too.
const unreadValue = "file=not-read-yet"

// mayOpen reports whether a file is to be read now. where is the setting that names it.
func (p *parser) mayOpen(path, where string) bool {
	switch p.files {
	case allFiles:
		p.mayHang(fmt.Sprintf("cannot read %s (%s): it has not been written", quotePath(path), where),
			"if it is a pipe, something must write to it; otherwise check its volume")
		return true
	case regularFiles:
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	default:
		return false
	}
}

// mayHang announces a step that may never end.
func (p *parser) mayHang(what, fix string) {
	if p.onWait != nil {
		p.onWait(cause.Invalid(cause.Problem{What: what, Fix: fix}))
	}
}

// argumentFile returns the lines of the file that an "@file" word names. option is the word before it.
func (p *parser) argumentFile(word, where, option string) []string {
	if !p.mayOpen(word[1:], where) {
		if sensitive(option) {
			return []string{unreadValue}
		}
		p.Incomplete = true
		return nil
	}
	data, err := files.Read(word[1:], argumentFileLimit)
	if err != nil {
		p.unread = true
		p.problem(fmt.Sprintf("cannot read %s (%s): %v", quotePath(word), where, err),
			"mount that file, or correct its path in "+where)
	}
	var lines []string
	for line := range strings.Lines(string(text.Decode(data))) {
		if trimmed := text.Trim(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines
}
