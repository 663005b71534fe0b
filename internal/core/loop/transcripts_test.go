package loop_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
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
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

// A transcript is a recorded run of the real agent. Each line has the seconds
// since its start, then "out", "err" or "ev" (what was done to it), then the text.

const transcripts = "../../agent/agentlog/testdata"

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
	l := defaults()
	words := strings.Split(name, "-")
	l.WebSocket, l.NoReconnect, l.OwnLogging = words[0] == "ws", slices.Contains(words, "noreconnect"), slices.Contains(words, "logging")
	env["JENKINS_WEB_SOCKET"] = strconv.FormatBool(l.WebSocket)
	// With these settings the launcher starts no JVM.
	maps.Copy(env, map[string]config.Env{
		"tcp-missing-url":         {"JENKINS_URL": ""},
		"tcp-tunnel-ipv6-no-port": {"JENKINS_TUNNEL": "[::1]:"},
		"tcp-tunnel-with-scheme":  {"JENKINS_TUNNEL": "tcp://jenkins:50000"},
		"tcp-java-missing":        {"JENKINS_JAVA_BIN": "/no/java"},
	}[name])
	agent, d := spec.Configure(nil, env, "", nil), newDriver(l)
	if c := cause.Invalid(agent.Problems...); c.Failed() {
		return string(c.Reason)
	} else if env["JENKINS_JAVA_BIN"] != "" {
		return string(preflight.Local(agent).Failure().Reason)
	}
	tell := func(e agentlog.Event) { d.logged(e.Kind, explain.Logged(agent, e)) }
	parser := agentlog.NewParser(agent.Name.Value, tell)
	readers := map[string]*agentlog.Stream{"out": parser.Stream(), "err": parser.Stream()}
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
			d.send(event.Signalled{Signal: cause.Signal(unix.SignalNum(strings.TrimSpace(text)))})
		case exited:
			code, _ := strconv.Atoi(status)
			parser.Close(code)
			d.send(event.JVMExited{Cause: explain.Crash(code, syscall.Signal(0), cgroup.Memory{})})
			if d.end.Reason == "" {
				return "restarted after " + string(d.reported.Reason)
			}
		}
	}
	readers["err"].Idle()
	switch {
	case d.end.Reason != "":
		return string(d.end.Reason)
	case d.record.Link == record.Connected:
		return "connected"
	}
	return strings.TrimSuffix("waiting after "+string(d.reported.Reason), " after ")
}

// Lines of any transcript, and random bytes, are put into each transcript once it has connected.
func TestNoLineStopsAJVMWhoseSocketIsOpen(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(transcripts + "/*.log")
	logs, all := map[string][]string{}, []string{}
	for _, path := range paths {
		for line := range strings.Lines(read(t, path)) {
			if len(line) > 12 && line[8:10] != "ev" {
				logs[path], all = append(logs[path], line[12:]), append(all, line[12:])
			}
		}
	}
	agent := spec.Configure(nil, config.Env{"JENKINS_URL": "http://j/", "JENKINS_SECRET": "secret", "JENKINS_NAME": "agent-1"}, "", nil)
	const header = "1:00 hudson.remoting.Launcher status\nINFO: "
	for i, path := range paths {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		d := newDriver(limits{Connect: 1, Outage: 1, Reconnect: 1, Refusal: 1, RefusalConnected: 1, NoReconnect: i%2 == 0})
		d.advance(0)
		d.watched, d.finds = true, notFound
		d.open(agentPort, 0)
		stream := agentlog.NewParser("agent-1", func(e agentlog.Event) { d.logged(e.Kind, explain.Logged(agent, e)) }).Stream()
		_, _ = io.WriteString(stream, header+"Setting up agent: agent-1\n"+header+"Connected\n")
		for _, line := range logs[path] {
			at := random.IntN(len(all) - 5)
			forged := []string{strings.Join(all[at:at+5], ""), header + "Terminated\n", fmt.Sprintf("%c%x\n", random.Int32N(0x3000), random.Int64())}[random.IntN(3)]
			_, _ = io.WriteString(stream, line+forged)
			stream.Idle()
			d.advance(time.Duration(random.IntN(60)) * time.Second)
		}
		if d.expect(t, "", 1, 0); d.record.Link != record.Connected {
			t.Errorf("%s ends as %s", path, d.record.Link)
		}
	}
}
