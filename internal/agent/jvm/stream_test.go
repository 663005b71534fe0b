package jvm

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
)

// A daemon that a build has left behind may hold the pipe open.
func TestTheLastLineIsReadWhileThePipeStaysOpen(t *testing.T) {
	t.Parallel()
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	var events []agentlog.Event
	sink := logging.NewSink(&out)
	parser := agentlog.NewParser("a", func(e agentlog.Event) { events = append(events, e) })
	s := newStream(from, sink.Relay, redact.New("hunter2"), parser.Stream())
	_, _ = to.WriteString("hunter2\nError: Unable to access jarfile a.jar")
	s.catchUp(time.Now().Add(time.Minute))
	parser.Close(1)
	if len(events) != 1 || events[0].Fault.Kind != agentlog.BadJar {
		t.Errorf("events %v", events)
	}
	_ = to.Close()
	<-s.ended
	if sink.Flush(time.Minute); out.String() != "[redacted]\nError: Unable to access jarfile a.jar" {
		t.Errorf("output %q", out.String())
	}
}

// The launcher logs as soon as it has read a line. Its own line must not land inside the agent's.
func TestALineIsRelayedWholeBeforeItIsRead(t *testing.T) {
	t.Parallel()
	const output = "INFO: Setting up agent: a\nINFO: Connected\n"
	for _, secret := range []string{"d0123456789abcdef", "ed0123456789abcdef"} {
		from, to, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		var relayed []byte
		whenConnected := make(chan string, 1)
		parser := agentlog.NewParser("a", func(e agentlog.Event) {
			if e.Kind == agentlog.Connected {
				whenConnected <- string(relayed)
			}
		})
		relay := func(data []byte) { relayed = append(relayed, data...) }
		newStream(from, relay, redact.New(secret), parser.Stream())
		_, _ = to.WriteString(output)
		if got := <-whenConnected; got != output {
			t.Errorf("with the secret %s, only %q was relayed", secret, got)
		}
		_ = to.Close()
	}
}
