//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// With the Helm chart's defaults, Jenkins shows a container's last 30 lines and deletes its pod after 100 s.
func TestJenkinsGivesUpFirst(t *testing.T) {
	t.Parallel() // it mostly waits
	const patience, dropped = 100 * time.Second, "10.99.0.1"
	unavailable := newJenkins(t)
	check(t, unavailable.Set("status", "503"))
	check(t, rig.Run("ip", "route", "add", "blackhole", dropped))
	ten := `serviceAccountName: jenkins-agent, containers: [{name: jnlp, image: AGENT_IMAGE}`
	for i := range 9 {
		ten += fmt.Sprintf(`, {name: c%d, image: BUSYBOX, command: [sh, -c, "trap 'seq 2000 > /dev/termination-log; exit' TERM; sleep 9999 & wait"]}`, i)
	}
	cases := []struct {
		name, template, env, reason, hint string
		code                              int // 0 for a pod that is replaced, which shows no exit
		pod                               *pod
		log                               *rig.Process
		began                             time.Time
	}{
		{name: "refused", template: ten + "]", env: "JENKINS_URL=http://" + controller + ":1/", reason: "Unreachable", hint: `"Jenkins URL"`, code: 143},
		{name: "dropped", template: agentOnly, env: "JENKINS_URL=http://" + dropped + ":8080/", reason: "Unreachable", hint: `"Jenkins URL"`, code: 143},
		{name: "unavailable", template: agentOnly, env: unavailable.url(), reason: "ControllerUnavailable", hint: "the controller is starting", code: 143},
		{name: "not-found", template: agentOnly, env: "JENKINS_URL=http://" + controller + ":8080/wrong/", reason: "ListenerNotFound", hint: "context path", code: 69},
		{name: "dropped-tunnel", template: agentOnly, env: "JENKINS_TUNNEL=" + dropped + ":50000", reason: "Unreachable", hint: `"Jenkins tunnel"`},
	}
	for i := range cases {
		c := &cases[i]
		c.began, c.pod = time.Now(), start(t, c.name, spec(c.template), c.env)
		c.log = c.pod.follow("jnlp")
	}
	for _, c := range cases {
		time.Sleep(time.Until(c.began.Add(patience))) // Jenkins' own wait
		lines := strings.Split(strings.TrimSpace(c.log.Log()), "\n")
		if c.code == 143 {
			c.pod.delete()
		} else {
			c.pod.gone()
			t.Logf("measured: %s %s", c.name, regexp.MustCompile(`gave up after \d+s`).FindString(c.log.Log()))
		}
		if c.code == 0 {
			for _, text := range []string{c.log.Log(), c.pod.events()} {
				contains(t, text, c.reason+": ", "replacing the pod", "hint: ", c.hint)
			}
			continue
		}
		end := c.pod.exited("jnlp", c.code)
		for _, text := range []string{strings.Join(lines[max(len(lines)-30, 0):], "\n"), end.Message, c.pod.events()} {
			contains(t, text, c.reason+": ", "hint: ", c.hint)
		}
		if _, hint, _ := strings.Cut(end.Message, "hint: "); !strings.Contains(c.log.Log(), strings.TrimSpace(hint)) || !strings.HasSuffix(hint, "\n") {
			t.Errorf("the hint of %s is cut: %q", c.name, hint)
		}
	}
}
