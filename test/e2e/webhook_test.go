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

	// The webhook's own tests send it malformed requests. Here one is too large for the policy's cost budget.
	huge := strings.Replace(agentPod("huge", ""), "echo ready", strings.Repeat("echo ready;", 100_000), 1)
	if admitted, answer := server.dryRun(huge); !admitted {
		t.Errorf("a pod of 1 MB: %.500s", answer)
	}

	for _, pid := range webhookPIDs(t) {
		check(t, syscall.Kill(pid, syscall.SIGSTOP))
	}
	admittedPlain("while it hangs")
	mustRun(t, "scale", "deployment", webhookName, "--replicas=0")
	mustRun(t, "delete", "pods", "-l", "app.kubernetes.io/name=jnlp-webhook", "--grace-period=1")
	admittedPlain("while it is stopped")

	// Its own pods do not need it.
	mustRun(t, "scale", "deployment", webhookName, "--replicas=2")
	awaitPod(t, spec(stockPod), injected)
}

func TestTheWebhooksCertificate(t *testing.T) {
	install(t, useWebhook)
	certificate := func() string {
		return mustRun(t, "get", "secret", webhookName, "-o", `jsonpath={.data.tls\.crt}`)
	}
	first := certificate()
	upgrade(t, "--set=settings.LAUNCHER_LOG_FORMAT=json")
	if awaitPod(t, spec(stockPod), `"json"`); certificate() != first {
		t.Error("an upgrade has replaced the certificate")
	}

	// Without its Secret the chart makes a new certificate, from a new CA. The running pods must pick it up.
	pods := mustRun(t, "get", "replicasets", "-o", "name")
	mustRun(t, "delete", "secret", webhookName)
	upgrade(t)
	// The kubelet updates a volume within about a minute, and at once if the pod changes.
	mustRun(t, "annotate", "pods", "-l", "app.kubernetes.io/name=jnlp-webhook", "touched=yes")
	awaitPod(t, spec(stockPod), injected)
	if certificate() == first || mustRun(t, "get", "replicasets", "-o", "name") != pods {
		t.Error("the certificate is the old one, or the pods are new")
	}
}

func TestAChangeOfMethodHarmsNoPod(t *testing.T) {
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
