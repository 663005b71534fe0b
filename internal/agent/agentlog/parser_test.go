package agentlog_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
)

func readInPieces(log string, size int) (events []agentlog.Event) {
	r := agentlog.NewParser("a", func(n agentlog.Event) { events = append(events, n) }).Stream()
	for piece := range slices.Chunk([]byte(log), size) {
		_, _ = r.Write(piece)
	}
	r.Idle()
	return events
}

func kinds(log string) (all []agentlog.EventKind) {
	for _, n := range readInPieces(log, 1<<20) {
		all = append(all, n.Kind)
	}
	return all
}

func TestAnyLogFormat(t *testing.T) {
	t.Parallel()
	want := []agentlog.EventKind{agentlog.Readable, agentlog.Attempting, agentlog.AttemptFailed, agentlog.Connected, agentlog.Disconnected}
	for _, format := range []string{
		"INFO: MESSAGE\n", "信息: MESSAGE\r\n", "MESSAGE\n", `{"level":"INFO","message":"MESSAGE"}` + "\n",
		"  <message>MESSAGE</message>\n", "12:00:00 hudson.remoting.Launcher INFO: MESSAGE\n", "1:00:00 PM hudson.remoting.Launcher status\nINFO: MESSAGE\n", "12:00:00 MESSAGE [hudson.remoting.Launcher]\n", "\x1b[32mINFO\x1b[0m MESSAGE\x1b[0m\n",
	} {
		var log string
		for _, message := range []string{"Setting up agent: a", "Locating server among [x]", "Could not locate server among [x]", "Locating", "Connected", "Terminated"} {
			log += strings.Replace(format, "MESSAGE", message, 1)
			if message == "Locating" {
				log += "\n"
			}
		}
		if got := kinds(log); !slices.Equal(got, want) {
			t.Errorf("%q gives %v", format, got)
		}
	}
}

func TestNoiseDoesNotEndAConnection(t *testing.T) {
	t.Parallel()
	for _, noise := range []string{
		"Terminated", "build.sh: line 3: 17 Terminated  sleep 9", "INFO: Terminated the build's processes", "com.example.TerminatedException: x",
		"RejectedExecutionException: ThreadPoolExecutor@1b6d3586[Terminated, pool size = 0]", "\tat Pool.isTerminated(Pool.java:1)", "State: Terminated",
		"WARNING: Timeout waiting for ACK", "INFO: Failed to connect: Handshake error.", "Local headers refused by remote: Unknown client name: a",
	} {
		if got := kinds("INFO: Setting up agent: a\nINFO: Connected\n" + noise + "\n\n"); slices.Contains(got, agentlog.Disconnected) {
			t.Errorf("%q gives %v", noise, got)
		}
	}
}

func TestALateFailureYieldsToProgress(t *testing.T) {
	t.Parallel()
	const log = "INFO: Agent discovery successful\nINFO: Connecting to t:1 (retrying:2)\njava.io.IOException: Failed to connect to t:1\n\n"
	if got := readInPieces(log, 100); len(got) != 1 || got[0].Fault.Host != "t" {
		t.Errorf("the failure is %v", got)
	}
	if got := kinds(log + "INFO: Trying protocol: JNLP4-connect\n"); !slices.Equal(got, []agentlog.EventKind{agentlog.Handshaking}) {
		t.Errorf("an attempt that is going well gives %v", got)
	}
}

func TestAHandshakeHasItsAddressInEitherOrder(t *testing.T) {
	t.Parallel()
	const (
		discovery = "INFO: Agent discovery successful\n"
		address   = "INFO: Connecting to jenkins:50000\n"
		protocol  = "INFO: Trying protocol: JNLP4-connect\n"
		start     = "INFO: Waiting for ProtocolStack to start.\n"
	)
	want := agentlog.Event{Kind: agentlog.Handshaking, Fault: agentlog.Fault{AtPort: true, Host: "jenkins", Port: "50000"}}
	for _, log := range []string{discovery + address + protocol, discovery + protocol + address + start} {
		events := readInPieces(log, 100)
		if len(events) == 0 || events[len(events)-1] != want {
			t.Errorf("%q gives %v", log, events)
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add("INFO: Setting up agent: a\nAgent discovery successful\nConnecting to h:1\n/ is invalid: 503\nreconnect rejected, sleeping\n\nConnected\nTerminated\n", uint8(3))
	f.Add("login is not ready: 4\nresponse code=\njava -jar agent.jar [options...]\n", uint8(0))
	f.Fuzz(func(t *testing.T, log string, size uint8) {
		whole := readInPieces(log, len(log)+1)
		if pieces := readInPieces(log, 1+int(size)); !slices.Equal(whole, pieces) {
			t.Fatalf("%v whole, and %v in pieces", whole, pieces)
		}
		for _, event := range whole {
			if len(event.Fault.Quote) > agentlog.LineLimit || event.Kind == agentlog.Disconnected && !strings.Contains(log, "Terminated") {
				t.Fatalf("%q gives %v", log, event)
			}
		}
	})
}

func TestAStateMessageIsAWholeRecordOfTheAgent(t *testing.T) {
	t.Parallel()
	for setUp, lines := range map[string][]string{
		"1:00 hudson.remoting.Launcher createEngine\nINFO: Setting up agent: a\n": {
			"1:00 hudson.remoting.Engine start\nINFO: Using /builds/MESSAGECar as a directory", "1:00 com.example.Client run\nINFO: MESSAGE",
			"1:00 hudson.remoting.Engine run\nINFO: MESSAGE to the database", "at hudson.remoting.X\njava.io.IOException: MESSAGE", "MESSAGE",
		},
		"1:00 INFO hudson.remoting.Launcher: Setting up agent: a\n": {"1:00 INFO com.example.Client: MESSAGE", "1:00 INFO hudson.remoting.Engine: state: MESSAGE"},
		"1:00 INFO Setting up agent: a\n":                           {"1:00 INFO Client MESSAGE", "1:00 INFO http://x/MESSAGE", "java.io.IOException: MESSAGE"},
		`{"message":"Setting up agent: a"}` + "\n":                  {`{"message":"MESSAGE!"}`, `{"state":"MESSAGE"}`},
	} {
		for _, line := range lines {
			for _, message := range []string{"Connected", "Terminated"} {
				if got := kinds(setUp + strings.Replace(line, "MESSAGE", message, 1) + "\n"); !slices.Equal(got, []agentlog.EventKind{agentlog.Readable}) {
					t.Errorf("after %q, %q with %s gives %v", setUp, line, message, got)
				}
			}
		}
	}
}

func TestAnErrorThatJavaOutlivesIsNoUsageError(t *testing.T) {
	t.Parallel()
	for _, noise := range []string{"Unrecognized option: x, ignoring it", "java.net.URISyntaxException: x", "java -jar agent.jar [options...]", "Invalid HOST:PORT value"} {
		for _, log := range []string{
			noise + "\nINFO: Setting up agent: a\nSEVERE: Failed to connect to x: Connection refused\n",
			"INFO: Setting up agent: a\n" + noise + "\nINFO: Could not locate server among [x]\nConnection refused\n\n",
			"INFO: Setting up agent: a\nINFO: Connected\n" + noise + "\nINFO: Failed to connect: Connection refused\n",
		} {
			var last agentlog.Event
			p := agentlog.NewParser("a", func(e agentlog.Event) { last = e })
			_, _ = p.Stream().Write([]byte(log))
			if p.Close(255); last.Fault.Kind != agentlog.ConnectionRefused {
				t.Errorf("%q ends with %+v", log, last)
			}
		}
	}
}
