//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// specOf returns the spec of a pod in JSON, without the name of the token's volume, which is random.
func specOf(tb testing.TB, pod string) string {
	tb.Helper()
	var parsed struct{ Spec json.RawMessage }
	check(tb, json.Unmarshal([]byte(pod), &parsed))
	return regexp.MustCompile(`kube-api-access-\w+`).ReplaceAllString(string(parsed.Spec), "token")
}

func TestAuditOnlyLabels(t *testing.T) {
	install(t, "--set=injection.mode=audit")
	helm(t, "test", release)
	server := newAPI(t)
	audited := 0
	for seed := range uint64(300) {
		pod := randomPod(rand.New(rand.NewPCG(seed, 1)))
		admitted, plain := server.dryRun(strings.Replace(pod, "LABEL", `jnlp-launcher/inject: "false"`, 1))
		if !admitted {
			continue
		}
		_, answer := server.dryRun(strings.Replace(pod, "LABEL", "", 1))
		if specOf(t, answer) != specOf(t, plain) {
			t.Fatalf("seed %d is changed:\n%s", seed, answer)
		}
		audited += strings.Count(answer, `"jnlp-launcher/status":"audit"`)
	}
	if audited < 30 {
		t.Errorf("only %d pods were audited", audited)
	}

	// The guide's command lists what would be skipped, and why.
	start(t, "audited", spec(`containers: [{name: jnlp, image: STOCK_AGENT}, {name: db, image: BUSYBOX, command: [httpd, -f]}]`))
	guide, err := os.ReadFile(rig.Root("docs/how-to/roll-out.md"))
	check(t, err)
	command := regexp.MustCompile(`(?m)^kubectl get pods .*\\\n(.*\\\n)*.*`).FindString(string(guide))
	listed, err := rig.Output(exec.Command("sh", "-c", strings.ReplaceAll(command, "jenkins-agents", namespace)))
	check(t, err)
	contains(t, listed, "audited", "jnlp=agent, db=skipped (its command does more than wait)")
}

func TestASelectorAndAPercentage(t *testing.T) {
	install(t)
	upgrade(t, "--set=injection.podSelector.matchLabels.team=a,injection.percent=25")
	helm(t, "test", release)
	server := newAPI(t)
	if _, answer := server.dryRun(agentPod("other", "team: b")); strings.Contains(answer, "jnlp-launcher/") {
		t.Errorf("another team's pod is touched:\n%s", answer)
	}
	var injected, audited int
	for i := range 1000 {
		_, answer := server.dryRun(agentPod(fmt.Sprintf("build-%d-x7k2p", i), "team: a"))
		injected += strings.Count(answer, `"jnlp-launcher/status":"injected"`)
		audited += strings.Count(answer, `"jnlp-launcher/status":"audit"`)
	}
	t.Logf("measured: %d of 1000 pods were injected", injected)
	if injected < 200 || injected > 300 || injected+audited != 1000 {
		t.Errorf("%d were injected and %d audited", injected, audited)
	}
}

func TestTheChartAloneLetsABuildFinish(t *testing.T) {
	notes := install(t, "--set=settings.LAUNCHER_DRAIN_TIMEOUT=9m")
	contains(t, notes, "WARNING: LAUNCHER_DRAIN_TIMEOUT is set")
	notes = upgrade(t, "--set=injection.terminationGracePeriodSeconds=600",
		`--set=hooks.cleanup.report\.sh=echo the chart ships $CLEANUP_REASON`,
		`--set=hooks.start.prepare\.sh=touch /tmp/prepared`)
	if strings.Contains(notes, "WARNING") {
		t.Errorf("Helm still warns:\n%s", notes)
	}
	template := spec(`containers: [{name: jnlp, image: "` + wrappedImage + `"}, {name: tools, image: BUSYBOX, command: [cat], tty: true}]`)
	awaitPod(t, template, `"terminationGracePeriodSeconds": 600`)

	b := build{jenkins: newJenkins(t)}
	b.pod = start(t, "chart-drain", template, b.jenkins.url())
	log := b.connected()
	b.evict()
	check(t, log.Await("draining"))
	check(t, b.follow("tools").Await("draining"))
	contains(t, b.jenkins.sh("ls /tmp/prepared && echo built"), "built")
	b.jenkins.do("terminate")
	check(t, log.Await("hook report.sh: the chart ships Finished"))
	b.gone()
	b.exited("jnlp", 0)

	withServer := dryRun(t, spec(`containers: [{name: jnlp, image: STOCK_AGENT}, {name: db, image: BUSYBOX, command: [httpd, -f]}]`))
	contains(t, withServer, `"terminationGracePeriodSeconds": 30`, "the grace period is not raised, because db may ignore SIGTERM")
}
