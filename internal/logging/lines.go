package logging

import (
	"io"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Lines returns a writer for a child's output, which it passes to each as
// lines. It redacts before it cuts a long line, or half a secret would get through.
func (l *Log) Lines(each func(line string)) io.WriteCloser {
	return &lineWriter{
		stream: l.secrets.Load().Stream(),
		lines: text.Lines{Limit: MessageLimit + 1, Each: func(line []byte) {
			each(strings.ReplaceAll(string(line), "\t", "    "))
		}},
	}
}

type lineWriter struct {
	stream *redact.Stream
	lines  text.Lines
}

func (w *lineWriter) Write(data []byte) (int, error) {
	clean := w.stream.Append(nil, data)
	_, err := w.lines.Write(w.stream.Idle(clean))
	return len(data), err
}

func (w *lineWriter) Close() error {
	_, err := w.lines.Write(w.stream.Close(nil))
	w.lines.Flush()
	return err
}
