//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	workspace = "/home/jenkins/agent"
	catTool   = `{name: tool, image: BUSYBOX, command: [cat], tty: true, stdin: true}`
	java11    = "/opt/jdk-11/bin/java"
)

// shell returns the command of a container that runs a script. The kubelet would take $$ for $.
func shell(script string) string {
	return fmt.Sprintf("command: [sh, -c, %q]", strings.ReplaceAll(script, "$", "$$"))
}

// onAgent returns a build that has one step.
func onAgent(script string) func(trial) string {
	return func(r trial) string { return r.step(script) }
}

// inTool returns a build that has one step, in the container "tool".
func inTool(script string) func(trial) string {
	return func(r trial) string { return r.exec("tool", script) }
}

func TestInjectionChangesNothingThatWorked(t *testing.T) {
	install(t, "--set=injection.images={*}")
	mustRun(t, "create", "configmap", "java-11", "--from-literal=JENKINS_JAVA_BIN="+java11)
	t.Cleanup(func() { mustRun(t, "delete", "configmap", "java-11") })
	for _, s := range slices.Concat(toolScenarios(), entrypointScenarios(), javaScenarios()) {
		s.compare(t)
	}
	for seed := range uint64(randomScenarios) {
		compareRandom(t, seed)
	}
}

func toolScenarios() []scenario {
	var fiveTools []string
	for _, name := range []string{"tool", "b", "c", "d", "e"} {
		fiveTools = append(fiveTools, "{name: "+name+", image: BUSYBOX, command: [sleep, 99d]}")
	}
	const storage = `resources: {limits: {ephemeral-storage: 10Mi}}`
	return []scenario{{
		name:   "pre-stop",
		agent:  `lifecycle: {preStop: {exec: {` + shell("touch /tmp/stopping; sleep 60") + `}}}`,
		tools:  catTool,
		fields: "terminationGracePeriodSeconds: 120",
		build: func(r trial) string {
			r.Cleanup(r.force)
			r.evict()
			r.awaitFile("jnlp", "/tmp/stopping")
			return r.exec("tool", "sleep 2; echo finished")
		},
		want: "finished",
	}, {
		name:  "ctrl-c",
		tools: catTool,
		build: typeCtrlC,
	}, {
		// Gradle's daemon has that word on its command line.
		name:  "pkill-gradle",
		agent: `command: [/tini, --, jenkins-agent]`,
		tools: `{name: tool, image: BUSYBOX, ` + shell("while :; do sleep 1; done &\nsleep 99d") + `}`,
		build: func(r trial) string {
			return r.step(pkill+"pkill '[l]auncher'") + r.exec("tool", pkill+"pkill '[l]auncher'")
		},
	}, {
		name: "pidof-sleep",
		tools: `{name: tool, image: BUSYBOX, command: [sleep, 99d], livenessProbe: {periodSeconds: 1, timeoutSeconds: 30,
			failureThreshold: 1, exec: {` + shell("pidof sleep && touch "+workspace+"/probed") + `}}}`,
		build: func(r trial) string {
			r.awaitFile("tool", workspace+"/probed")
			return ""
		},
	}, {
		name:  "picky-entrypoint",
		tools: `{name: tool, image: "` + pickyToolImage + `", args: [cat], tty: true}`,
		build: inTool("cat /proc/1/comm"),
		want:  "cat",
	}, {
		name:  "bad-setting",
		tools: `{name: tool, image: "` + pickyToolImage + `", command: [cat], tty: true}`,
		build: inTool("echo $LAUNCHER_LOG_LEVEL"),
		want:  "verbose",
	}, {
		// The kubelet measures with du as well, but only once a minute.
		name:  "storage",
		agent: storage,
		tools: `{name: tool, image: BUSYBOX, command: [sleep, 99d], ` + storage + `}`,
		build: inTool(`du -ck /.jnlp-* ` + workspace + ` 2>/dev/null |
			awk 'END { print $1 < 20480 ? "fits" : $1 }'`),
		want: "fits",
	}, {
		name:  "pid-limit",
		tools: strings.Join(fiveTools, ", "),
		build: func(r trial) string {
			r.limitPIDs(100)
			return r.exec("tool", `for i in $(seq 15); do sleep 1 & done; wait
				awk '/^Threads/ { print $2 <= 8 ? "few threads" : $0 }' /proc/1/status`)
		},
		want: "few threads",
	}}
}

func entrypointScenarios() []scenario {
	return []scenario{{
		name:  "loop",
		agent: shell("while :; do jenkins-agent; done"),
		tools: catTool,
		build: func(r trial) string {
			r.step("setsid sleep 999 >/dev/null 2>&1 & echo $! >/tmp/step")
			r.exec("jnlp", "killall -ABRT java")
			check(r, r.log.Await("INFO: Connected"))
			return r.step("kill -0 $(cat /tmp/step) && echo the step runs")
		},
		want: "the step runs",
	}, {
		name: "second-url",
		agent: shell("JENKINS_URL=http://no-such-name/ REMOTING_OPTS=-noReconnect " +
			"LAUNCHER_CONNECT_TIMEOUT=2s jenkins-agent\nexec jenkins-agent"),
		tools: catTool,
		build: onAgent("true"),
	}, {
		name:  "help-first",
		agent: shell("$JENKINS_JAVA_BIN -jar /usr/share/jenkins/agent.jar --help >/dev/null 2>&1; exec jenkins-agent"),
		env:   []string{"JENKINS_JAVA_BIN=" + javaHome + "/bin/java"},
		build: onAgent("true"),
	}, {
		name:  "nohup",
		agent: shell("exec nohup jenkins-agent"),
		build: onAgent("kill -HUP 1"),
	}, {
		name:  "patched-script",
		agent: `image: "` + wrappedImage + `", command: [jenkins-agent]`,
		build: onAgent(`cat /proc/[0-9]*/cmdline 2>/dev/null | grep -o -e '-D[p]atched=1'`),
		want:  "-Dpatched=1",
	}, {
		// This controller would admit both, so the loser has a secret that it refuses.
		name: "two-agents",
		tools: `{name: tool, image: STOCK_AGENT, env: [
			{name: JENKINS_NAME, value: loser}, {name: JENKINS_SECRET, value: "` + strings.Repeat("0", 64) + `"},
			{name: LAUNCHER_CONNECT_TIMEOUT, value: 2s}, {name: STANDIN_PAUSE, value: 1s}], ` +
			shell("cd "+workspace+"; until test -s url; do sleep 0.1; done\n"+
				"JENKINS_URL=$(cat url) exec jenkins-agent") + `}`,
		build: func(r trial) string {
			r.step("echo $JENKINS_URL >" + workspace + "/url")
			if r.injected {
				check(r, r.follow("tool").Await("gave up after"))
			}
			return ""
		},
	}, {
		name:  "node-cookie",
		env:   []string{"JENKINS_NODE_COOKIE=dontKillMe"},
		build: onAgent("echo $JENKINS_NODE_COOKIE"),
		want:  "dontKillMe",
	}, {
		// The recipe for an image that ignores JENKINS_JAVA_BIN.
		name:  "java-from-path",
		agent: `image: "` + plainJavaImage + `", ` + shell("PATH=/.jnlp-init/java/bin:$PATH exec /run-jnlp-client"),
		build: onAgent("cat /tmp/entrypoint"),
		want:  "ran",
	}}
}

func javaScenarios() []scenario {
	const twoJavas = `image: "` + twoJavasImage + `"`
	return []scenario{{
		name: "java-directory",
		agent: twoJavas + ", " + shell("PATH=$(dirname $JENKINS_JAVA_BIN):$PATH\n"+
			"keytool >/tmp/keytool; exec jenkins-agent"),
		env:   []string{"JENKINS_JAVA_BIN=" + java11},
		build: onAgent("cat /tmp/keytool | timeout 30 cat"),
		want:  "keytool 11",
	}, {
		name:  "java-11",
		agent: twoJavas,
		env:   []string{"JAVA_HOME=/opt/jdk-11", "JAVA_OPTS=-XX:+UseConcMarkSweepGC"},
		build: onAgent("echo $RELEASE"),
		want:  "11",
	}, {
		name: "java-reference",
		agent: twoJavas + `, env: [{name: JENKINS_JAVA_BIN, value: ` + java11 + `},
			{name: JAVACMD, value: $(JENKINS_JAVA_BIN)}]`,
		build: onAgent("echo $RELEASE $JAVACMD $JENKINS_JAVA_BIN"),
		want:  "11 " + java11 + " " + java11,
	}, {
		name:  "java-from-a-config-map",
		agent: twoJavas + `, envFrom: [{configMapRef: {name: java-11}}]`,
		build: onAgent("echo $RELEASE"),
		want:  "11",
	}, {
		name:     "pkill-java",
		agent:    `envFrom: [{configMapRef: {name: none, optional: true}}]`,
		needsJVM: true,
		build: func(r trial) string {
			return r.exec("jnlp", pkill+"pkill '[p]rovider'; killall -ABRT java")
		},
	}}
}

// typeCtrlC types that into the terminal of the container "tool".
func typeCtrlC(r trial) string {
	keys, terminal, err := rig.OpenTerminal()
	check(r, err)
	defer keys.Close()
	defer terminal.Close()

	cmd := kubectlCommand("attach", "-it", r.name, "-c", "tool")
	cmd.Stdin = terminal
	attached, err := rig.Start(cmd)
	check(r, err)
	defer attached.Stop()
	// Until kubectl has made its own terminal raw, that one swallows the key.
	check(r, rig.Eventually(func() error {
		_, err := keys.WriteString("\x03")
		return errors.Join(err, has(attached.Log(), `\^C`))
	}))
	return ""
}

// limitPIDs does what the kubelet's podPidsLimit does.
func (p *pod) limitPIDs(limit int) {
	p.Helper()
	files, err := filepath.Glob("/sys/fs/cgroup/pids/kubepods/besteffort/pod" + p.uid() + "/pids.max")
	if err != nil || len(files) != 1 {
		p.Fatalf("the pod's cgroups for PIDs are %q (%v)", files, err)
	}
	check(p, os.WriteFile(files[0], fmt.Append(nil, limit), 0o644))
}

// The stock script splits these options at the space, so Java looks for a class of the name agent".
func TestAnAgentThatCannotStartGetsACause(t *testing.T) {
	if rig.AgentJar() == "" {
		t.Skip("this test needs AGENT_JAR, since the stand-in takes any word before -jar")
	}
	install(t)
	p := start(t, "quoted-option", spec(stockPod), `JAVA_OPTS=-Dhttp.agent="CI agent"`)
	p.leftItsCause("InvalidConfig")
	contains(t, p.events(), "JAVA_OPTS")
}

func TestAgentsWorkWithoutTheChartsFiles(t *testing.T) {
	needNode(t)
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	check(t, rig.Run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=example",
		"-keyout", os.DevNull, "-out", bundle))
	install(t, "--set-file=caBundle="+bundle,
		"--set-string=hooks.start.10-hello=#!/bin/sh,hooks.cleanup.10-bye=#!/bin/sh")
	mustRun(t, "delete", "configmap", "--selector=jnlp-launcher/files")
	r := scenario{name: "no-files"}.begin(t, true)
	contains(t, r.exec("jnlp", `test ! -e "$LAUNCHER_CA_FILE" && echo "$LAUNCHER_CA_FILE"`), "ca.pem")
	check(t, r.finish())
}
