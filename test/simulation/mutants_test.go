package simulation

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var mutants = flag.Bool("mutants", false, "put faults into the machines, and expect the simulation to find each")

// Each mutant replaces one piece of a machine, in an overlay, so that the source stays as it is.
func TestTheSimulationFindsFaults(t *testing.T) {
	if !*mutants {
		t.Skip("it compiles the simulation once for each fault; run it with -mutants")
	}
	for _, m := range []struct{ fault, file, old, replacement, test, finding string }{
		{
			"each logged error moves the next reading of the sockets", "connection/connection.go",
			"OnOutOfMemory(now time.Time) {", "OnOutOfMemory(now time.Time) {\n\tm.nextRead = timer.At(now.Add(readInterval))",
			"ADeadAgent", "a dead agent holds the node",
		},
		{
			"an answer after 500 ms is dropped", "drain/poller.go",
			"case e.Err.Failed():", "case e.Err.Failed() || now.Sub(p.polledAt) > FirstAnswerWait:",
			"Drains", "the shutdown (never )?began",
		},
		{
			"one answer ends a drain", "drain/poller.go",
			"record.Terminating || confirmed:", "record.Terminating || confirmed || first:",
			"Drains", "a build was cut short",
		},
		{
			"each launcher asks", "drain/poller.go",
			"if !busy {", "if !busy || before {",
			"Drains", "more than about one request",
		},
		{
			"the budget ignores the pod's deadline", "shutdown/cleanup.go",
			"m.Situation().PodDeadline)", "timer.Never())",
			"Drains", "after SIGKILL",
		},
		{
			"a failed download keeps Java from starting", "supervise/preflight.go",
			"case !c.Failed():", "case m.repair.failure.Failed():\n\t\tm.state = Repairing\n\t\tm.beginRepair(m.repair.failure)\n\tcase !c.Failed():",
			"Rollback", "has not connected after the rollback",
		},
		{
			"a replaced pod has its grace period", "shutdown/pod.go",
			"case m.ending.Replace:", "case false:",
			"Builds", "a build was aborted within its limits",
		},
		{
			"a failure's first minute counts in full", "history/history.go",
			"m.minutes[k]-1", "m.minutes[k]+1",
			"Builds", "a build was aborted within its limits",
		},
		{
			"a pod does not hear of earlier ones", "history/history.go",
			"m.minutes[m.asked.kind]++", "",
			"Builds", "Jenkins makes pods for ever",
		},
		{
			"a starved JVM has failed", "supervise/cpu.go",
			"waited > elapsed/2", "waited > 2*elapsed",
			"Builds", "a JVM that was only slow",
		},
		{
			"a stalled volume means no peers", "peers/peers.go",
			"m.state = Stalled", "m.state = Stalled\n\t\tm.view = nil",
			"Stall", "next to a working agent",
		},
	} {
		t.Run(m.fault, func(t *testing.T) {
			overlay := mutate(t, "../../internal/core/"+m.file, m.old, m.replacement)
			out, _ := exec.Command("go", "test", "-overlay", overlay, "-failfast", ".", "-histories", "1500", "-run", m.test).CombinedOutput()
			found := regexp.MustCompile(`seed \d+, .*` + m.finding + `.*`).Find(out)
			if found == nil {
				t.Fatalf("the simulation has not found it:\n%s", out)
			}
			t.Logf("%s", found)
		})
	}
}

// mutate returns an overlay in which a piece of a file is replaced.
func mutate(t *testing.T, file, old, replacement string) string {
	t.Helper()
	source, err := os.ReadFile(file)
	if err != nil || strings.Count(string(source), old) != 1 {
		t.Fatalf("%s must have %q once: %v", file, old, err)
	}
	original, _ := filepath.Abs(file)
	mutant, overlay := t.TempDir()+"/mutant.go", t.TempDir()+"/overlay.json"
	err = errors.Join(
		os.WriteFile(mutant, []byte(strings.Replace(string(source), old, replacement, 1)), 0o600),
		os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace":{%q:%q}}`, original, mutant), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return overlay
}
