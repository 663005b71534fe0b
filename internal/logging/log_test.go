package logging_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
)

func TestTypedFieldsReachJSON(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	log := logging.New(io.Discard, &out, config.LogJSON, config.LogLevel(zerolog.InfoLevel))
	log.Hide(redact.New(`se"cret`))
	log.Debug().Msg("hidden")
	log.Warn().Hint("h").Int("n", 3).Seconds("s", 1500*time.Millisecond).Str("t", `a se"cret`).Str("unknown", "").Msg("m\n")
	log.Stderr.Flush(time.Minute)
	const want = `"level":"warn","logger":"jnlp-launcher","reason":"","message":"m\\n","hint":"h","hook":"","n":3,"s":1.5,"t":"a [redacted]"}` + "\n"
	if _, got, _ := strings.Cut(out.String(), `Z",`); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAPinnedCauseStaysInTheLastLines(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	log := logging.New(io.Discard, &out, config.LogText, config.LogLevel(zerolog.InfoLevel))
	log.Pin(cause.Cause{Reason: cause.Unreachable, Message: "m", Hint: "h"})
	for lines := range 70 {
		log.Relay(log.Stderr, bytes.Repeat([]byte("\tat frame\n"), lines))
		log.Info().Msg("own")
		log.Stderr.Flush(time.Minute)
		if all := strings.Split(out.String(), "\n"); !strings.Contains(strings.Join(all[max(len(all)-30, 0):], "\n"), "Unreachable: m (hint: h)") {
			t.Fatalf("%d lines have pushed it out", lines)
		}
	}
	log.Pin(cause.Cause{})
	out.Reset()
	log.Relay(log.Stderr, bytes.Repeat([]byte("\n"), 99))
	if log.Stderr.Flush(time.Minute); out.Len() != 99 {
		t.Errorf("it is still repeated: %q", out.String())
	}
}
