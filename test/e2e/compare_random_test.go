//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomScenarios is the number of seeds. Raise it to search for longer.
const randomScenarios = 8

// randomScenario returns a pod with some entrypoints and probes, and a build that signals their processes.
func randomScenario(seed uint64) (s scenario, signals map[string]string) {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	probe := func(checks ...string) string {
		handler := "exec: {" + shell(pick(checks...)) + "}"
		timing := ", periodSeconds: 1, timeoutSeconds: 30, failureThreshold: "
		return pick("",
			"readinessProbe: {"+handler+timing+"1}",
			"startupProbe: {"+handler+timing+"60}",
			"lifecycle: {preStop: {"+handler+"}}")
	}

	s.name = fmt.Sprint("seed-", seed)
	s.agent = pick(
		"workingDir: "+workspace,
		"command: [jenkins-agent]",
		"command: [/tini, --, jenkins-agent]",
		shell("trap '' HUP INT; exec jenkins-agent"),
		shell("sleep 999 & exec jenkins-agent"),
		shell("jenkins-agent; exit $?"),
		shell("jenkins-agent 2>&1 | cat"),
		shell("while :; do jenkins-agent; done"),
		shell("jenkins-agent & wait"),
		shell("jenkins-agent & sleep 99d"),
	) + ", " + probe("true", "kill -0 1", "pidof java", "grep -qs '[a]gent.jar' /proc/[0-9]*/cmdline")

	waiter := pick("cat", "sleep 99d", "tail -f /dev/null")
	words := strings.ReplaceAll(waiter, " ", ", ")
	program, _, _ := strings.Cut(waiter, " ")
	s.tools = "{name: tool, image: BUSYBOX, tty: true, " + pick(
		"command: ["+words+"]",
		"command: ["+words+"]",
		"args: ["+words+"]",
		shell(waiter),
		shell("touch /dev/shm/ready && "+waiter),
		shell("while :; do usleep 500000; done &\n"+waiter),
	) + ", " + probe("true", "kill -0 1", "pidof "+program, "ps | grep '["+program[:1]+"]"+program[1:]+"'") + "}"

	// Most of the agent's signals are ones that a JVM outlives as PID 1, or few plain builds would pass.
	signals = map[string]string{}
	signals["jnlp"] = "kill -" + pick("USR1", "ALRM", "WINCH", "CONT", "KILL", "STOP", "URG", "PWR", "HUP") + " 1\n"
	for range 4 {
		signal := pick(strings.Fields("TERM INT HUP QUIT ABRT USR1 USR2 WINCH PIPE TSTP SEGV KILL 37")...)
		command := pick("kill -%s 1\n", "kill -%s 1\n", "killall -%s "+program+" || true\n")
		signals["tool"] += fmt.Sprintf(command, signal)
	}
	return s, signals
}

// compareRandom checks that a random build passes with injection if it passes without.
func compareRandom(t *testing.T, seed uint64) {
	t.Helper()
	s, signals := randomScenario(seed)
	build := func(r trial) error {
		for _, container := range r.containers {
			// A signal may end the container, and with it this step. That shows when the build goes on.
			_, _ = kubectl("", "exec", r.name, "-c", container, "--", "sh", "-c", signals[container])
		}
		return r.finish()
	}
	t.Run(s.name, func(t *testing.T) {
		t.Parallel()
		t.Logf("the agent has %s\nthe tool is %s\nthe build runs %q", s.agent, s.tools, signals)
		plain := s.begin(t, false)
		if err := build(plain); err != nil {
			t.Skipf("this build fails without injection: %v", err)
		}
		if err := build(s.begin(t, true)); err != nil {
			t.Errorf("with injection: %v, and without it: %v", err, plain.finish())
		}
	})
}
