package text

import "bytes"

// Lines is a writer that cuts a stream into lines, in bounded memory.
type Lines struct {
	// Limit is how much of each line is kept.
	Limit int
	// Each gets every line, without its line end. The slice is reused.
	Each func(line []byte)

	partial []byte
}

// Write never fails.
func (l *Lines) Write(data []byte) (int, error) {
	written := len(data)
	for len(data) > 0 {
		head, rest, ended := bytes.Cut(data, []byte{'\n'})
		l.partial = append(l.partial, head[:min(len(head), l.Limit-len(l.partial))]...)
		if ended {
			l.emit()
		}
		data = rest
	}
	return written, nil
}

// Flush passes on a last line that has no line end.
func (l *Lines) Flush() {
	if len(l.partial) > 0 {
		l.emit()
	}
}

func (l *Lines) emit() {
	l.Each(bytes.TrimSuffix(l.partial, []byte{'\r'}))
	l.partial = l.partial[:0]
}
