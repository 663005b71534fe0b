//go:build e2e

package e2e

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const (
	useWebhook  = "--set=injection.method=webhook"
	webhookName = release + "-webhook"
	// inWebhooksNamespace is an argument for kubectl.
	inWebhooksNamespace = "--namespace=" + release + "-system"
)

// webhookPIDs returns the processes of the webhook's pods.
func webhookPIDs(tb testing.TB) (pids []int) {
	tb.Helper()
	out, err := rig.Output(exec.Command("pgrep", "-x", "jnlp-webhook"))
	check(tb, err)
	for field := range strings.FieldsSeq(out) {
		pid, err := strconv.Atoi(field)
		check(tb, err)
		pids = append(pids, pid)
	}
	return pids
}

func mustRun(tb testing.TB, args ...string) string {
	tb.Helper()
	out, err := kubectl("", args...)
	check(tb, err)
	return out
}

func TestOneInstallInjectsOnAnOldCluster(t *testing.T) {
	needOldCluster(t)
	if served := mustRun(t, "api-resources"); strings.Contains(served, "MutatingAdmissionPolicy") {
		t.Fatal("this cluster has the API")
	}
	inject(t)
	template := spec(`containers: [{name: jnlp, image: STOCK_AGENT}, {name: a, image: BUSYBOX, command: [cat], tty: true}]`)
	p := start(t, "by-webhook", template)
	p.connected()
	check(t, p.follow("a").Await("following the agent"))
	start(t, "by-webhook-failing", template, badTunnel()...).leftItsCause("HostNotFound")
}

func TestPodsAreAdmittedWithoutTheWebhook(t *testing.T) {
	install(t, useWebhook)
	server := newAPI(t)
	admittedPlain := func(when string) {
		t.Helper()
		if admitted, answer := server.dryRun(agentPod("plain", "")); !admitted || strings.Contains(answer, "jnlp-launcher/status") {
			t.Errorf("%s: %s", when, answer)
		}
	}

	// The webhook's own tests send it malformed requests. Here it gets ten pods of 1 MB at once, and ten that it may just serve.
	var creating sync.WaitGroup
	for _, repeats := range slices.Repeat([]int{100_000, 20_000}, 10) {
		creating.Go(func() {
			huge := strings.Replace(agentPod("huge", ""), "echo ready", strings.Repeat("echo ready;", repeats), 1)
			if admitted, answer := server.dryRun(huge); !admitted {
				t.Errorf("a large pod: %.500s", answer)
			}
		})
	}
	creating.Wait()
	awaitPod(t, spec(stockPod), injected)
	awaitMetric(t, `apiserver_admission_webhook_fail_open_count\{name="inject.jnlp-launcher.local"`)
	if restarts := mustRun(t, "get", "pods", inWebhooksNamespace, "-o", "jsonpath={..restartCount}"); strings.Trim(restarts, "0 ") != "" {
		t.Errorf("the webhook's pods have had %s restarts", restarts)
	}

	for _, pid := range webhookPIDs(t) {
		check(t, syscall.Kill(pid, syscall.SIGSTOP))
	}
	admittedPlain("while it hangs")
	mustRun(t, "scale", inWebhooksNamespace, "deployment", webhookName, "--replicas=0")
	mustRun(t, "delete", inWebhooksNamespace, "pods", "-l", "app.kubernetes.io/name=jnlp-webhook", "--grace-period=1")
	admittedPlain("while it is stopped")

	// Its own pods do not need it.
	mustRun(t, "scale", inWebhooksNamespace, "deployment", webhookName, "--replicas=2")
	awaitPod(t, spec(stockPod), injected)
}

func TestTheWebhookKeepsItsCertificateTrusted(t *testing.T) {
	s := newSite(t, "on-the-host")
	pod := agentPod("build", "")
	s.helm("install", chart(), withImage, useWebhook, "--wait",
		"--set=injection.checks=false,webhook.hostNetwork=true,webhook.port=9443,webhook.replicas=1")
	s.awaitPod(pod, "injector:test")
	contains(t, s.kubectl("", "get", "endpointslices", "-n", s.name+"-system"), "9443", "10.77.0.1")

	// A tool that replaces the configuration drops the caBundle.
	s.kubectl("", "patch", "mutatingwebhookconfiguration", s.name+"."+s.name+".webhook", "--type=json",
		"-p", `[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`)
	s.helm("upgrade", chart(), "--reuse-values", "--set=settings.LAUNCHER_LOG_FORMAT=json")
	s.awaitPod(pod, `"json"`)

	// The new pod has a new key, and needs the old pod's port.
	s.kubectl("", "rollout", "restart", "deployment", "-n", s.name+"-system")
	s.kubectl("", "rollout", "status", "deployment", "-n", s.name+"-system", "--timeout=90s")
	s.awaitPod(pod, `"json"`)
}

func TestAChangeOfMethodHarmsNoPod(t *testing.T) {
	needPolicyAPI(t)
	install(t)
	server := newAPI(t)
	ctx, stop := context.WithCancel(t.Context())
	var creating sync.WaitGroup
	defer creating.Wait()
	defer stop()
	creating.Go(func() {
		var all, plain int
		for ; ctx.Err() == nil; all++ {
			admitted, answer := server.dryRun(agentPod("busy", ""))
			if !admitted || strings.Count(answer, `"args":["install"`) > 1 {
				t.Errorf("a pod is refused, or injected twice: %s", answer)
				return
			}
			if !strings.Contains(answer, injected) {
				plain++
			}
			time.Sleep(20 * time.Millisecond) // the rate of a busy cluster
		}
		t.Logf("measured: %d of %d pods were admitted without the launcher", plain, all)
	})
	for _, method := range []string{"webhook", "policy"} {
		upgrade(t, "--set=injection.method="+method+",settings.LAUNCHER_CLEANUP_COMMAND=echo by "+method)
		awaitPod(t, spec(stockPod), "echo by "+method)
	}
}

// BenchmarkWebhook creates 50 pods a second as dry runs, once past the webhook and once through it.
func BenchmarkWebhook(b *testing.B) {
	install(b, useWebhook)
	server := newAPI(b)
	var past, through []time.Duration
	timed := func(pod, want string) time.Duration {
		began := time.Now()
		_, answer := server.dryRun(pod)
		contains(b, answer, want)
		return time.Since(began)
	}
	tick := time.Tick(20 * time.Millisecond)
	for b.Loop() {
		<-tick
		through = append(through, timed(agentPod("timed", ""), injected))
	}
	for range through {
		<-tick
		past = append(past, timed(agentPod("timed", `jnlp-launcher/inject: "false"`), "Pending"))
	}
	percentile := func(all []time.Duration, p int) float64 {
		return slices.Sorted(slices.Values(all))[len(all)*p/100].Seconds() * 1000
	}
	peak := 0
	for _, pid := range webhookPIDs(b) {
		peak = max(peak, rig.UsageOf(pid).PeakKiB)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(through, 50)-percentile(past, 50), "added-p50-ms")
	b.ReportMetric(percentile(through, 99)-percentile(past, 99), "added-p99-ms")
	b.ReportMetric(percentile(through, 99), "whole-p99-ms")
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
}
