package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

func TestNotEntrypoint(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		processes string // PID, parent, session and name; the launcher in question is 9
		want      bool
	}{
		"under tini":                {"9 1 1 jnlp-launcher", true},
		"under a script":            {"2 1 1 sh, 9 2 1 jnlp-launcher", true},
		"under dumb-init":           {"2 1 2 sh, 9 2 2 jnlp-launcher", true},
		"next to a Java helper":     {"2 1 1 java, 9 1 1 jnlp-launcher", true},
		"by exec":                   {"9 0 9 jnlp-launcher", false},
		"by an exec's shell":        {"5 0 5 sh, 9 5 5 jnlp-launcher", false},
		"by an exec that has ended": {"9 1 5 jnlp-launcher", false},
		"by a stock agent's build":  {"2 1 1 java, 3 2 1 sh, 9 3 1 jnlp-launcher", false},
		"as a build's orphan":       {"2 1 1 jnlp-launcher, 3 2 1 java, 9 1 9 jnlp-launcher", false},
	} {
		position := policy.Position{PID: 9, OwnContainer: true, Processes: []policy.Process{{PID: 1, Session: 1}}}
		for row := range strings.SplitSeq(c.processes, ", ") {
			var p policy.Process
			var program string
			if _, err := fmt.Sscan(row, &p.PID, &p.Parent, &p.Session, &program); err != nil {
				t.Fatal(err)
			}
			p.IsJava = program == "java"
			p.IsLauncher = program == "jnlp-launcher"
			position.Processes = append(position.Processes, p)
		}
		if why := policy.NotEntrypoint(record.Agent, position, nil); (why == "") != c.want {
			t.Errorf("%s: %q", name, why)
		}
	}
}

func TestWhichLauncherIsWrapped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		position policy.Position
		want     bool
	}{
		"PID 1":                       {policy.Position{PID: 1}, false},
		"below tini":                  {policy.Position{PID: 7, Processes: []policy.Process{{PID: 1}, {PID: 7, Parent: 1}}}, true},
		"in a shared PID namespace":   {policy.Position{PID: 7, Processes: []policy.Process{{PID: 1}, {PID: 7}}}, false},
		"below a shell in that":       {policy.Position{PID: 8, Processes: []policy.Process{{PID: 1}, {PID: 7}, {PID: 8, Parent: 7}}}, true},
		"without a list of processes": {policy.Position{PID: 7}, true},
	} {
		if got := c.position.Wrapped(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
