package supervise_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/diagnose/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

// A transcript is a recorded run of the real agent. Each line has the seconds
// since its start, then "out", "err" or "ev" (what was done to it), then the text.

const transcripts = "../agentlog/testdata"

func TestTranscripts(t *testing.T) {
	t.Parallel()
	checkTranscripts(t, transcripts)
	if more := os.Getenv("TRANSCRIPTS"); more != "" {
		checkTranscripts(t, more)
	}
}

func checkTranscripts(t *testing.T, dir string) {
	t.Helper()
	want := map[string]string{}
	for line := range strings.Lines(read(t, "testdata/outcomes.tsv")) {
		name, outcome, _ := strings.Cut(strings.TrimSpace(line), "\t")
		want[name] = outcome
	}
	files, _ := filepath.Glob(dir + "/*.log")
	if len(files) == 0 {
		t.Fatal("no transcripts in", dir)
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".log")
		if got := replay(name, read(t, file)); got != want[name] {
			t.Errorf("%s\t%s\twant %q", name, got, want[name])
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// replay returns the reason of a run's verdict under the default limits, or the
// state in which it was left. Only the log speaks: no check finds anything.
func replay(name, transcript string) string {
	env := config.Env{"JENKINS_URL": "http://jenkins.example.test:8080/", "JENKINS_SECRET": "secret", "JENKINS_NAME": "agent-1"}
	limits := defaults()
	words := strings.Split(name, "-")
	limits.WebSocket, limits.NoReconnect, limits.OwnLogging = words[0] == "ws", slices.Contains(words, "noreconnect"), slices.Contains(words, "logging")
	env["JENKINS_WEB_SOCKET"] = strconv.FormatBool(limits.WebSocket)
	// With these settings the launcher starts no JVM.
	maps.Copy(env, map[string]config.Env{
		"tcp-missing-url":         {"JENKINS_URL": ""},
		"tcp-tunnel-ipv6-no-port": {"JENKINS_TUNNEL": "[::1]:"},
		"tcp-java-missing":        {"JENKINS_JAVA_BIN": "/no/java"},
	}[name])
	agent, d := spec.Configure(nil, env, "", nil), newDriver(limits)
	if c := cause.Invalid(agent.Problems...); c.Failed() {
		return string(c.Reason)
	} else if env["JENKINS_JAVA_BIN"] != "" {
		return string(preflight.Local(agent).Failure().Reason)
	}
	tell := func(e agentlog.Event) { d.send(supervise.LogEvent(agent, e)) }
	readers := map[string]*agentlog.Reader{"out": agentlog.NewReader(tell), "err": agentlog.NewReader(tell)}
	d.advance(0)
	for line := range strings.Lines(transcript) {
		seconds, err := strconv.ParseFloat(strings.TrimSpace(line[:min(7, len(line))]), 64)
		if err != nil {
			continue // the output of a command on the agent
		}
		at, stream, text := time.Duration(seconds*float64(time.Second)), strings.TrimSpace(line[8:11]), line[min(12, len(line)-1):]
		if at-d.elapsed() > 100*time.Millisecond {
			readers["err"].Idle()
		}
		d.advance(at - d.elapsed())
		status, exited := strings.CutPrefix(strings.TrimSpace(text), "exit ")
		switch {
		case stream != "ev":
			_, _ = readers[stream].Write([]byte(text))
		case slices.Contains([]string{"SIGTERM\n", "SIGINT\n", "SIGHUP\n"}, text):
			d.send(supervise.Event{Kind: supervise.Signalled, Signal: unix.SignalNum(strings.TrimSpace(text))})
		case exited:
			code, _ := strconv.Atoi(status)
			readers["out"].Close(code)
			readers["err"].Close(code)
			d.send(supervise.Event{Kind: supervise.Exited, Cause: explain.Crash(code, syscall.Signal(0), cgroup.Memory{})})
			if d.end.Reason == "" {
				return "restarted after " + string(d.reported.Reason)
			}
		}
	}
	readers["err"].Idle()
	switch {
	case d.end.Reason != "":
		return string(d.end.Reason)
	case d.machine.Link() == state.Connected:
		return "connected"
	}
	return strings.TrimSuffix("waiting after "+string(d.reported.Reason), " after ")
}
