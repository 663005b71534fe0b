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
}

// guide is the roll-out guide, as far as a test has followed it.
type guide struct {
	site
	page, dir string
}

// follow does what the code blocks below a heading say. It returns what the commands print.
func (g guide) follow(heading string) (output string) {
	g.Helper()
	_, section, _ := strings.Cut(g.page, "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	here := strings.NewReplacer(
		"jenkins-agents", g.name, "jnlp-launcher deploy/chart", g.name+" "+chart(), "test jnlp-launcher", "test "+g.name,
		"registry.example.com", "localhost", `tag: "1"`, "tag: test")
	for _, block := range regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```").FindAllStringSubmatch(here.Replace(section), -1) {
		if block[1] == "yaml" {
			check(g, os.WriteFile(g.dir+"/values.yaml", []byte(block[2]), 0o600))
			continue
		}
		cmd := exec.Command("sh", "-ec", block[2])
		cmd.Dir = g.dir
		out, err := rig.Output(cmd)
		check(g, err)
		output += out
	}
	return output
}

func TestTheRollOutGuide(t *testing.T) {
	page, err := os.ReadFile(rig.Root("docs/how-to/roll-out.md"))
	check(t, err)
	g := guide{site: newSite(t, "roll-out"), page: string(page), dir: t.TempDir()}
	company := func(name string) string {
		return complete(t, name, spec(`containers: [{name: jnlp, image: "`+otherImage+`"}, {name: db, image: BUSYBOX, command: [httpd, -f]}]`))
	}
	// shares returns how many of 200 pods get each status.
	shares := func() (injected, audited int) {
		var pods strings.Builder
		pod := company("NAME")
		for i := range 200 {
			pods.WriteString("---\n" + strings.ReplaceAll(pod, `"NAME"`, fmt.Sprintf(`"build-%d-x7k2p"`, i)))
		}
		out := g.kubectl(pods.String(), "create", "--dry-run=server", "-f", "-", "-o", `jsonpath={.metadata.labels.jnlp-launcher/status} `)
		return strings.Count(out, "injected"), strings.Count(out, "audit")
	}

	g.follow("1. Audit")
	g.awaitPod(company("audited"), "jnlp-launcher/status")
	g.kubectl(company("audited"), "create", "-f", "-")
	contains(t, g.follow("2. "), "audited", "jnlp=agent, db=skipped")

	g.follow("3. ")
	if injected, audited := shares(); injected == 0 || injected > 30 || injected+audited != 200 {
		t.Errorf("of the company's pods, %d are injected and %d audited", injected, audited)
	}

	g.follow("4. ")
	if injected, _ := shares(); injected != 200 {
		t.Errorf("only %d of the company's pods are injected", injected)
	}
	g.kubectl(company("injected"), "create", "-f", "-")
	g.await("a connection", func(out string) bool { return strings.Contains(out, "is connected") }, "", "logs", "injected", "-c", "jnlp")
	g.kubectl("", "delete", "pods", "--all", "--grace-period=1", "--wait=false")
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
