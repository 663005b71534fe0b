package logging_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
)

// gate is a reader that takes nothing until it is opened, and then takes its time.
type gate struct {
	open  chan struct{}
	delay time.Duration
	got   bytes.Buffer
}

func (g *gate) Write(data []byte) (int, error) {
	<-g.open
	time.Sleep(g.delay)
	return g.got.Write(data)
}

func TestASlowReaderLosesNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reader := &gate{open: make(chan struct{}), delay: time.Second}
		close(reader.open)
		sink := logging.NewSink(reader)
		for range 100 {
			sink.Relay(bytes.Repeat([]byte("x"), 64<<10))
		}
		sink.Line([]byte("own\n"))
		sink.Flush(time.Hour)
		if reader.got.String() != strings.Repeat("x", 100*64<<10)+"\nown\n" {
			t.Errorf("the reader got %d bytes", reader.got.Len())
		}
	})
}

func TestAStoppedReaderIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		reader := &gate{open: make(chan struct{})}
		sink := logging.NewSink(reader)
		for range 1000 {
			sink.Relay(bytes.Repeat([]byte("x"), 64<<10))
		}
		sink.Line([]byte("the cause\n"))
		close(reader.open)
		sink.Flush(time.Hour)
		if got := reader.got.String(); len(got) > 3<<20 || !strings.HasSuffix(got, " bytes of output that nobody read\nthe cause\n") {
			t.Errorf("the reader got %d bytes that end with %q", len(got), got[len(got)-80:])
		}
	})
}
