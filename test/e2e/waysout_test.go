//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// probe is an agent pod that fullQuota does not count, so that a dry run still shows what injection does.
var probe = strings.Replace(agentPod("probe", ""), "spec: {", "spec: {priorityClassName: system-cluster-critical, ", 1)

const fullQuota = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: full}, spec: {hard: {pods: 0},
	scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [system-cluster-critical]}]}}}`

// waysOut returns the arguments in the table of "Turn it off".
func waysOut(t *testing.T) (ways []string) {
	t.Helper()
	guide, err := os.ReadFile(rig.Root("docs/how-to/upgrade.md"))
	check(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\|.*\\| `--set (\\S+)` \\|$").FindAllStringSubmatch(string(guide), -1) {
		ways = append(ways, row[1])
	}
	return ways
}

func TestTheWaysOutNeedNoPodAndNoImage(t *testing.T) {
	for _, method := range []string{"policy", "webhook"} {
		t.Run(method, func(t *testing.T) {
			if method == "policy" {
				needPolicyAPI(t)
			}
			s := newSite(t, "incident-"+method)
			images := map[string]string{
				cluster.InjectorImage: "localhost/jnlp-launcher-injector:away",
				cluster.WebhookImage:  "localhost/jnlp-launcher-webhook:away",
			}
			for image, alias := range images {
				check(t, rig.Run("ctr", "images", "tag", image, alias))
			}
			s.helm("install", chart(), withImage, "--wait", "--set=image.tag=away,injection.method="+method,
				"--set=settings.LAUNCHER_DRAIN_TIMEOUT=9m,settings.LAUNCHER_WAIT_FOR=/tmp")
			s.awaitPod(probe, `"9m"`)

			for _, alias := range images {
				check(t, rig.Run("ctr", "images", "remove", alias))
			}
			s.kubectl(fullQuota, "create", "-f", "-")
			if method == "webhook" {
				s.kubectl(fullQuota, "create", "-f", "-", "-n", s.name+"-system")
			}
			s.awaitPod(agentPod("build", ""), "exceeded quota")
			s.takeEachWayOut()
		})
	}
}

func (s site) takeEachWayOut() {
	mayNotEvict := func() {
		s.await("no", func(out string) bool { return strings.HasPrefix(out, "no") },
			"", "auth", "can-i", "create", "pods", "--subresource=eviction", "--as=system:serviceaccount:"+s.name+":jenkins-agent")
	}
	setting := func(name, value string) func() {
		set := regexp.MustCompile(`"` + name + `",\s+"value": "` + value + `"`)
		return func() {
			s.await(set.String(), set.MatchString, probe, "create", "--dry-run=server", "-o=json", "-f", "-")
		}
	}
	effects := map[string]func(){
		"settings.LAUNCHER_SELF_DELETE=never": setting("LAUNCHER_SELF_DELETE", "never"),
		"settings.LAUNCHER_REPLACE_TIMEOUT=0": setting("LAUNCHER_REPLACE_TIMEOUT", "0"),
		"settings.LAUNCHER_DRAIN_TIMEOUT=0":   setting("LAUNCHER_DRAIN_TIMEOUT", "0"),
		"permissions=events":                  mayNotEvict,
		"injection.percent=1":                 func() { s.awaitPod(probe, `"jnlp-launcher/status": "audit"`) },
		"injection.mode=audit":                func() { s.awaitPod(probe, `"jnlp-launcher/status": "audit"`) },
		"injection.enabled=false":             func() { s.awaitPlainPod(probe) },
	}
	s.awaitPlainPod(strings.Replace(probe, "labels: {", `labels: {jnlp-launcher/inject: "false"`, 1))

	ways := waysOut(s.T)
	if len(ways) != len(effects) {
		s.Fatalf("the guide has these ways out: %v", ways)
	}
	for _, way := range ways {
		if way == "injection.mode=audit" { // the row before it has had the same effect
			s.helm("rollback", "1", "--wait", "--timeout=30s")
			s.awaitPod(probe, `"9m"`)
		}
		began := time.Now()
		s.helm("upgrade", chart(), "--reuse-values", "--wait", "--timeout=30s", "--set="+way)
		effects[way]()
		s.Logf("measured: %s took %s", way, time.Since(began).Round(100*time.Millisecond))
	}
	s.helm("uninstall", "--timeout=30s")
}
