//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/rogpeppe/go-internal/txtar"
)

// essence returns what injection may change in a pod, or why the pod is refused.
func essence(t *testing.T, admitted bool, answer string) string {
	t.Helper()
	if !admitted {
		return "refused"
	}
	var pod struct {
		Metadata struct{ Labels, Annotations map[string]string }
	}
	check(t, json.Unmarshal([]byte(answer), &pod))
	return fmt.Sprint(pod.Metadata, specOf(t, answer))
}

// goldenPods returns the pods of the policy's own tests, by the chart's values.
func goldenPods(t *testing.T) map[string][]string {
	t.Helper()
	files, err := filepath.Glob(rig.Root("webhook/policy/testdata/*.txtar"))
	check(t, err)
	pods := map[string][]string{}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		check(t, err)
		values := string(archive.Files[0].Data)
		pods[values] = append(pods[values], "apiVersion: v1\nkind: Pod\n"+string(archive.Files[1].Data))
	}
	return pods
}

// Each set of values is applied in both ways. No hook runs, and the pull secrets and the like need not exist.
func TestBothMethodsGiveTheSamePods(t *testing.T) {
	needNode(t)
	needPolicyAPI(t)
	server := newAPI(t)
	uninstallLater(t)
	round, changed := 0, 0
	for values, pods := range goldenPods(t) {
		for seed := range uint64(150) {
			pods = append(pods, strings.Replace(randomPod(rand.New(rand.NewPCG(seed, 2))), "LABEL", "", 1))
		}
		results := map[string][]string{}
		for _, method := range []string{"policy", "webhook"} {
			round++
			applyValues(t, values, method, round)
			for _, pod := range pods {
				admitted, answer := server.dryRun(pod)
				answer = strings.ReplaceAll(answer, roundImage(round), injectorImage)
				results[method] = append(results[method], essence(t, admitted, answer))
			}
		}
		for i, pod := range pods {
			byPolicy, byWebhook := results["policy"][i], results["webhook"][i]
			if byPolicy != byWebhook {
				t.Fatalf("with the values\n%s\nthe pod\n%s\nbecomes\n%s\nand\n%s", values, pod, byPolicy, byWebhook)
			}
			changed += strings.Count(byPolicy, "jnlp-launcher/status:injected")
		}
	}
	t.Logf("measured: %d pods were injected in the same way by both methods", changed)
	if changed < 200 {
		t.Errorf("only %d pods were injected", changed)
	}
}

// roundImage is a name for the injector that tells when the API server has loaded a round's policy.
func roundImage(round int) string {
	return fmt.Sprintf("localhost/jnlp-launcher-injector:round-%d-", round)
}

func applyValues(t *testing.T, values, method string, round int) {
	t.Helper()
	repository, tag, _ := strings.Cut(roundImage(round), ":")
	cmd := helmCommand("upgrade", "--install", release, chart(), "--no-hooks", "--wait", "--values=-",
		"--set=injection.enabled=true,injection.method="+method,
		"--set=image.repository="+repository+",image.tag="+tag+",webhook.image.tag=test")
	cmd.Stdin = strings.NewReader(values)
	_, err := rig.Output(cmd)
	check(t, err)
	awaitPod(t, spec(stockPod), roundImage(round))
}
