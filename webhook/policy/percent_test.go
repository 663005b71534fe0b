package policy_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

const agentSpec = `
spec:
  containers: [{name: jnlp, image: jenkins/inbound-agent, env: [{name: JENKINS_SECRET}]}]`

func TestPercentInjectsThatShare(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	styles := map[string]func(i int) string{
		"counted":             func(i int) string { return fmt.Sprint("agent-", i) },
		"as the plugin names": func(int) string { return fmt.Sprintf("team-app-main-12-%05x", r.IntN(1<<20)) },
	}
	few := compile(t, "injection: {percent: 5}")
	more := compile(t, "injection: {percent: 25}")
	for _, style := range []string{"counted", "as the plugin names"} {
		injected := 0
		for i := range 1000 {
			pod := parse(t, "metadata: {name: "+styles[style](i)+"}"+agentSpec)
			switch status := apply(t, more, pod).GetLabels()["jnlp-launcher/status"]; {
			case status == "injected":
				injected++
			case status != "audit":
				t.Fatalf("%s has the status %q", pod.GetName(), status)
			case i < 200 && apply(t, few, pod).GetLabels()["jnlp-launcher/status"] != "audit":
				t.Errorf("%s is injected at 5 percent, and not at 25", pod.GetName())
			}
		}
		// That is three standard deviations.
		if injected < 209 || injected > 291 {
			t.Errorf("names %s: %d of 1000 pods are injected", style, injected)
		}
	}
}
