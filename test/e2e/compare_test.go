//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// scenario is a pod and a build. It is run once as it is, and once with injection.
type scenario struct {
	name string
	// agent has the fields of the agent's container. Without an image it has the stock one.
	agent string
	// tools has the other containers, and fields has further fields of the pod's spec.
	tools, fields string
	// wrap is the annotation jnlp-launcher/wrap.
	wrap string
	// env goes to the agent's container.
	env []string
	// build returns what the build has seen.
	build func(r trial) string
	want  string
	// needsJVM is set if the stand-in agent takes a signal otherwise than a JVM does.
	needsJVM bool
}

// trial is a scenario's pod, with a controller of its own.
type trial struct {
	*pod
	jenkins    jenkins
	log        *rig.Process
	injected   bool
	containers []string
}

// pkill stands in for pkill -f, which this busybox lacks. It prints each command line that it has matched.
const pkill = `pkill() { for p in /proc/[0-9]*; do ` +
	`if tr '\0' ' ' 2>/dev/null <$p/cmdline | grep -e "$1"; then kill ${p#/proc/}; fi; done; }; `

// template returns the scenario's pod. Each of its containers has tini at /tini.
func (s scenario) template(tb testing.TB, injected bool) string {
	tb.Helper()
	tini, err := exec.LookPath("tini-static")
	check(tb, err)
	agent := s.agent
	if !strings.Contains(agent, "image:") {
		agent = "image: STOCK_AGENT, " + agent
	}
	containers := strings.ReplaceAll("{name: jnlp, "+agent+"}, "+s.tools,
		"image:", "volumeMounts: [{name: tini, mountPath: /tini}], image:")
	return withMetadata(
		spec("containers: ["+containers+"], volumes: [{name: tini, hostPath: {path: "+tini+"}}], "+s.fields),
		fmt.Sprintf(`labels: {jnlp-launcher/inject: "%t"}, annotations: {jnlp-launcher/wrap: %q}`, injected, s.wrap))
}

// begin starts the scenario's pod, and waits until Jenkins would give it work.
func (s scenario) begin(t *testing.T, injected bool) trial {
	t.Helper()
	r := trial{jenkins: newJenkins(t), injected: injected}
	name := "plain-" + s.name
	if injected {
		name = "injected-" + s.name
	}
	r.pod = start(t, name, s.template(t, injected), append([]string{r.jenkins.url()}, s.env...)...)
	r.containers = strings.Fields(mustRun(t, "get", "pod", name, "-o", "jsonpath={.spec.containers[*].name}"))
	r.log = r.follow("jnlp")
	check(t, r.log.Await("INFO: Connected"))
	if injected {
		check(t, rig.Eventually(func() error { return has(r.log.Log(), "jnlp-launcher INFO .*is connected") }))
	}
	mustRun(t, "wait", "--for=condition=ContainersReady", "--timeout="+rig.Patience.String(), "pod/"+name)
	return r
}

// compare runs a scenario in both ways. In both the build must see what is wanted, and pass.
func (s scenario) compare(t *testing.T) {
	t.Helper()
	for way, injected := range map[string]bool{"plain": false, "injected": true} {
		t.Run(s.name+"/"+way, func(t *testing.T) {
			if s.needsJVM && rig.AgentJar() == "" {
				t.Skip("this needs AGENT_JAR")
			}
			t.Parallel()
			r := s.begin(t, injected)
			if got := strings.TrimSpace(s.build(r)); got != s.want {
				t.Errorf("the build has seen %q, not %q", got, s.want)
			}
			check(t, r.finish())
		})
	}
}

// step runs a script on the agent, once that is connected.
func (r trial) step(script string) string {
	r.Helper()
	check(r, r.awaitAgent())
	return r.jenkins.sh(script)
}

// awaitAgent waits until the agent takes a step. It gives up when a container has ended.
func (r trial) awaitAgent() error {
	err := rig.Eventually(func() error {
		if r.ended() == nil {
			return r.jenkins.tries("true")
		}
		return nil
	})
	return cmp.Or(r.ended(), err)
}

// tries runs a step that may fail, or find no agent.
func (j jenkins) tries(script string) error {
	if err := j.Set("cmd", script+" && echo passed"); err != nil {
		return err
	}
	output, err := j.Do("sh")
	if err != nil {
		return err
	}
	return has(output, "passed")
}

// ended returns an error if Jenkins would have aborted the build, because a container or the pod has gone.
func (r trial) ended() error {
	seen, _ := r.watcher.Output()
	for _, name := range r.containers {
		if end, err := r.terminated(name); err == nil {
			return fmt.Errorf("%s has ended: %+v", name, end)
		}
	}
	if strings.Contains(seen, `{"type":"DELETED"`) {
		return fmt.Errorf("%s is deleted", r.name)
	}
	return nil
}

// finish runs the build's last steps: a slow one on the agent, and one in each container.
func (r trial) finish() error {
	if err := r.awaitAgent(); err != nil {
		return err
	}
	// The agent may yet be restarted in the middle of it. Jenkins' own steps outlast that.
	_ = r.jenkins.tries("sleep 1")
	if err := r.awaitAgent(); err != nil {
		return err
	}
	for _, name := range r.containers {
		if _, err := kubectl("", "exec", r.name, "-c", name, "--", "true"); err != nil {
			return err
		}
	}
	return r.ended()
}

// awaitFile waits until a container has a file.
func (r trial) awaitFile(container, path string) {
	r.Helper()
	check(r, rig.Eventually(func() error {
		_, err := kubectl("", "exec", r.name, "-c", container, "--", "test", "-e", path)
		return err
	}))
}

// has returns an error unless a text has a match for a pattern.
func has(text, pattern string) error {
	if !regexp.MustCompile(pattern).MatchString(text) {
		return fmt.Errorf("no %q in:\n%s", pattern, text)
	}
	return nil
}
