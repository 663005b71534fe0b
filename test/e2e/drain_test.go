//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// buildPod has an agent, a tool container without a token, and a real dockerd that can leak onto the node.
const buildPod = `%s serviceAccountName: jenkins-agent,
	volumes: [{name: cgroup, hostPath: {path: /sys/fs/cgroup}}, {name: images, emptyDir: {}}, {name: socket, emptyDir: {}}],
	containers: [
		{name: dind, image: DIND_IMAGE, securityContext: {privileged: true}, args: [dockerd, "--host=unix:///run/docker.sock", "--host=unix:///socket/docker.sock", --group=1000], %s
			env: [HOOK], volumeMounts: [{name: cgroup, mountPath: /sys/fs/cgroup}, {name: images, mountPath: /var/lib/docker}, {name: socket, mountPath: /socket}]},
		{name: tools, image: DIND_IMAGE, command: [jnlp-launcher, sidecar], volumeMounts: [{name: socket, mountPath: /socket}],
			env: [HOOK, {name: LAUNCHER_SERVICE_ACCOUNT_DIR, value: /none}, {name: LAUNCHER_KIND_CLEANUP, value: "off"}, {name: DOCKER_HOST, value: "unix:///socket/docker.sock"}]},
		{name: jnlp, image: AGENT_IMAGE, env: [HOOK]}]`

func buildPodSpec(podFields, dindFields string) string {
	const hook = `{name: LAUNCHER_CLEANUP_COMMAND, value: "echo the hook sees $CLEANUP_REASON"}`
	return spec(strings.ReplaceAll(fmt.Sprintf(buildPod, podFields, dindFields), "HOOK", hook))
}

// build is a pod whose agent is connected, and whose daemon has nodes.
type build struct {
	*pod
	jenkins jenkins
	logs    map[string]*rig.Process
	ids     []string
	podUID  string
}

// The accounts that a build's pod runs as.
const (
	// mayEvict has the default permissions, from deploy/.
	mayEvict = "jenkins-agent"
	// mayDelete has those of the chart's permissions=delete.
	mayDelete = "default"
)

// longGrace is a grace period in seconds, which no test waits for.
const longGrace = 600

// withEachAccount runs a test with the default permissions, and with permissions=delete.
func withEachAccount(t *testing.T, test func(t *testing.T, account string)) {
	t.Helper()
	t.Run("self-delete", func(t *testing.T) { test(t, mayEvict) })
	t.Run("delete", func(t *testing.T) { test(t, mayDelete) })
}

func startBuild(t *testing.T, name, account string, grace int, drainTimeout string) build {
	t.Helper()
	env := []string{"LAUNCHER_DRAIN_TIMEOUT=" + drainTimeout, "LAUNCHER_WAIT_FOR=docker"}
	if account == mayDelete {
		install(t, "--set=permissions=delete")
	} else {
		env = append(env, fmt.Sprint("LAUNCHER_GRACE_PERIOD=", grace))
	}
	template := buildPodSpec(fmt.Sprintf("terminationGracePeriodSeconds: %d,", grace), "")
	template = strings.Replace(template, "serviceAccountName: "+mayEvict, "serviceAccountName: "+account, 1)
	b := build{jenkins: newJenkins(t), logs: map[string]*rig.Process{}}
	b.pod = start(t, name+"-"+account, template, append(env, b.jenkins.url())...)
	b.logs["jnlp"] = b.connected()
	b.logs["dind"] = b.follow("dind")
	b.logs["tools"] = b.follow("tools")
	b.ids = b.standInNodes(2)
	b.podUID = b.uid()
	return b
}

func (p *pod) evict() {
	p.Helper()
	_, err := kubectl(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "`+p.name+`"}}`,
		"create", "--raw", "/api/v1/namespaces/"+namespace+"/pods/"+p.name+"/eviction", "-f", "-")
	check(p, err)
}

// ends waits for each launcher's end, and checks that no node has left a cgroup.
func (b build) ends(reason string) {
	b.Helper()
	for _, log := range b.logs {
		check(b, log.Await("the hook sees "+reason))
	}
	if b.settled(b.podUID); len(ofNodes(b.ids)) > 0 {
		b.Errorf("%d cgroups are left:\n%s", len(ofNodes(b.ids)), b.logs["dind"].Log())
	}
}

func (b build) didNotDrain() {
	b.Helper()
	if log := b.logs["jnlp"].Log(); strings.Contains(log, "draining") {
		b.Errorf("it has drained:\n%s", log)
	}
}

func TestABuildSurvivesAnEviction(t *testing.T) {
	b := startBuild(t, "evicted", mayEvict, longGrace, "9m")
	b.evict()
	check(t, b.logs["jnlp"].Await("draining"))
	contains(t, b.jenkins.sh("sleep 20; echo built"), "built")
	contains(t, b.exec("tools", "docker ps --format {{.Status}}"), "Up ")

	b.jenkins.do("drop")
	check(t, b.logs["jnlp"].Await("connection is lost(?s:.*)is connected"))
	contains(t, b.jenkins.sh("jnlp-launcher status"), "connected")

	finished := time.Now()
	b.jenkins.do("terminate")
	b.gone()
	t.Logf("measured: the pod was gone %s after the build", time.Since(finished).Round(100*time.Millisecond))
	b.ends("Finished")
	b.exited("jnlp", 0)
}

func TestWithoutDrainingAnEvictionEndsTheBuild(t *testing.T) {
	b := startBuild(t, "undrained", mayEvict, longGrace, "0")
	b.evict()
	b.ends("Terminated")
	b.exited("jnlp", 143)
	b.didNotDrain()
}

func TestABuildThatOutlastsTheGrace(t *testing.T) {
	withEachAccount(t, func(t *testing.T, account string) {
		b := startBuild(t, "too-long", account, 32, "9m")
		b.evict()
		check(t, b.logs["jnlp"].Await("draining(?s:.*)grace period leaves only"))
		b.ends("Terminated")
		for container := range b.logs {
			b.exited(container, 143)
		}
	})
}

func TestAForcedDeletionDoesNotDrain(t *testing.T) {
	withEachAccount(t, func(t *testing.T, account string) {
		b := startBuild(t, "forced-build", account, longGrace, "9m")
		b.force()
		b.ends("Terminated")
		contains(t, b.logs["jnlp"].Log(), "deletion is forced")
		b.didNotDrain()
	})
}

func TestAForcedDeletionEndsADrain(t *testing.T) {
	withEachAccount(t, func(t *testing.T, account string) {
		b := startBuild(t, "forced-later", account, longGrace, "9m")
		b.evict()
		check(t, b.logs["dind"].Await("draining"))
		b.force()
		forced := time.Now()
		check(t, b.logs["jnlp"].Await("shutting down: .*deletion is forced"))
		began := time.Since(forced)
		check(t, rig.Eventually(func() error { return has(b.logs["dind"].Log(), "removed 1 kind cluster") }))
		t.Logf("measured: after the forced deletion, the shutdown began in %s, and the cluster was removed in %s",
			began.Round(100*time.Millisecond), time.Since(forced).Round(100*time.Millisecond))
		b.ends("Terminated")
	})
}

// Only a launcher that may delete its pod can read that the pod is not being deleted.
func TestAnActiveDeadlineDoesNotDrain(t *testing.T) {
	b := startBuild(t, "deadline", mayDelete, longGrace, "9m")
	_, err := kubectl("", "patch", "pod", b.name, "-p", `{"spec": {"activeDeadlineSeconds": 1}}`)
	check(t, err)
	b.ends("Terminated")
	b.didNotDrain()
}

func TestTheEndOfABuildAsksNothing(t *testing.T) {
	b := startBuild(t, "dismissed", mayEvict, longGrace, "9m")
	dryRuns := func() []string {
		metrics, err := kubectl("", "get", "--raw", "/metrics")
		check(t, err)
		return regexp.MustCompile(`(?m)^apiserver_request_total.*dry_run="All".*(verb="DELETE"|subresource="eviction").*`).FindAllString(metrics, -1)
	}
	before := dryRuns()
	b.jenkins.do("noreconnect")
	t.Logf("measured: the pod was gone after %s", b.delete())
	b.exited("jnlp", 0)
	if b.didNotDrain(); !slices.Equal(before, dryRuns()) {
		t.Errorf("a launcher has asked the API server: %v, then %v", before, dryRuns())
	}
}

// lateDocker starts a pod whose daemon begins when the test says so, and returns how long after its first answer Java starts.
func lateDocker(tb testing.TB, name string, after time.Duration) time.Duration {
	tb.Helper()
	template := buildPodSpec("", `command: [jnlp-launcher, sidecar, --, sh, -c, 'until test -e /go-on; do sleep 0.1; done; exec "$0" "$@"'],`)
	p := start(tb, name, template, "LAUNCHER_WAIT_FOR=docker")
	log, daemon := p.follow("jnlp"), p.follow("dind")
	check(tb, log.Await("waiting: docker is not ready"))
	time.Sleep(after) // the daemon is slow
	p.exec("dind", "touch /go-on")
	check(tb, errors.Join(log.Await("is connected"), daemon.Await("API listen on")))
	stamp := func(log *rig.Process, pattern string) time.Time {
		at, err := time.Parse(time.RFC3339, regexp.MustCompile(pattern).FindStringSubmatch(log.Log())[1])
		check(tb, err)
		return at
	}
	up, java := stamp(daemon, `time="([^"]+)".*Daemon has completed initialization`), stamp(log, `(\S+) jnlp-launcher INFO  starting agent`)
	if java.Before(up.Truncate(time.Millisecond)) {
		tb.Errorf("Java has started at %s, and the daemon at %s", java, up)
	}
	p.delete()
	return java.Sub(up)
}

func TestJavaWaitsForDocker(t *testing.T) {
	needNode(t)
	lateDocker(t, "late-docker", 0)

	p := start(t, "no-docker", buildPodSpec("", `command: [jnlp-launcher, sidecar, --, sh, -c, "exec sleep 9999"],`), "LAUNCHER_WAIT_FOR=docker", "LAUNCHER_START_TIMEOUT=3s")
	p.leftItsCause("DependencyNotReady")
	contains(t, p.exited("jnlp", 69).Message, "DependencyNotReady: docker is not ready")
}

// BenchmarkWaitForDocker has a daemon that takes 10 s, and that the agent knows of only through its sidecar.
func BenchmarkWaitForDocker(b *testing.B) {
	needNode(b)
	var delays []time.Duration
	for b.Loop() {
		delays = append(delays, lateDocker(b, fmt.Sprint("late-docker-", len(delays)), 10*time.Second))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(rig.Median(delays).Milliseconds()), "median-ms")
	b.ReportMetric(float64(slices.Max(delays).Milliseconds()), "longest-ms")
}
