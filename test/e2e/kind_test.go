//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// dindPod mounts the node's cgroups, as kind's own advice for pods once was.
const dindPod = `serviceAccountName: jenkins-agent,
	volumes: [{name: cgroup, hostPath: {path: /sys/fs/cgroup}}, {name: node-image, hostPath: {path: NODE_IMAGE}}, {name: images, emptyDir: {}}, {name: run, emptyDir: {}}],
	containers: [%s {name: dind, image: DIND_IMAGE, securityContext: {privileged: true}, %s
		volumeMounts: [{name: cgroup, mountPath: /sys/fs/cgroup}, {name: node-image, mountPath: /node.tar, readOnly: true}, {name: images, mountPath: /var/lib/docker}, {name: run, mountPath: /run}]}]`

const awaitDaemon = "until docker info >/dev/null 2>&1; do sleep 0.1; done"

// cgroups lists the node's cgroups that a pod's daemon can have made.
func cgroups() (all []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.Contains(path, "/docker") {
			all = append(all, path)
		}
		return nil // cgroups come and go
	})
	return all
}

// nodes starts a cluster in the pod: of real nodes if there is an image for them.
func (p *pod) nodes(count int) []string {
	p.Helper()
	if nodeImage == "" {
		return p.standInNodes(count)
	}
	return p.startNodes(count, fmt.Sprint("real-nodes.sh /node.tar ", count))
}

func (p *pod) standInNodes(count int) []string {
	p.Helper()
	return p.startNodes(count, "nodes.sh"+strings.Repeat(" e2e", count))
}

// startNodes checks that the real kind sees what a script has started.
func (p *pod) startNodes(count int, script string) (ids []string) {
	p.Helper()
	p.follow("dind")
	ids = strings.Fields(p.exec("dind", awaitDaemon+"; "+script))
	if seen := p.exec("dind", "kind get clusters"); seen != "e2e\n" || len(ids) != count || !strings.Contains(strings.Join(ofNodes(ids), " "), "kubelet.slice") {
		p.Fatalf("kind sees %q, and %d nodes have the cgroups %v", seen, len(ids), ofNodes(ids))
	}
	p.Cleanup(func() {
		for _, dir := range slices.Backward(ofNodes(ids)) {
			_ = os.Remove(dir) // so that the next test starts clean
		}
	})
	return ids
}

// containerID returns the ID of the pod's container "dind".
func (p *pod) containerID() string {
	p.Helper()
	id, err := kubectl("", "get", "pod", p.name, "-o", `jsonpath={.status.containerStatuses[?(@.name=="dind")].containerID}`)
	check(p, err)
	return strings.TrimPrefix(id, "containerd://")
}

// limitCPU gives the daemon's container a CPU limit, as the kubelet would; 0 takes it away. Set from the start, it would make a cluster take many minutes.
func (p *pod) limitCPU(millicores int) {
	p.Helper()
	files, _ := filepath.Glob("/sys/fs/cgroup/cpu*/kubepods/*/pod*/" + p.containerID() + "/cpu.cfs_quota_us")
	if len(files) == 0 {
		p.Fatal("cannot find the container's cgroup")
	}
	check(p, os.WriteFile(files[0], fmt.Append(nil, cmp.Or(millicores*100, -1)), 0))
}

func ofNodes(ids []string) []string {
	return slices.DeleteFunc(cgroups(), func(path string) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return strings.Contains(path, id) })
	})
}

// settled waits until the kubelet has removed all that it knows of the pod.
func (p *pod) settled(uid string) {
	p.Helper()
	check(p, rig.Eventually(func() error {
		if left, _ := filepath.Glob("/sys/fs/cgroup/*/kubepods/*/pod" + uid); len(left) > 0 {
			processes, _ := rig.Output(exec.Command("ps", "-eo", "pid,ppid,stat,wchan:24,comm"))
			return fmt.Errorf("the pod's own cgroups are still there: %v\n%s", left, processes)
		}
		return nil
	}))
}

func (p *pod) uid() string {
	p.Helper()
	uid, err := kubectl("", "get", "pod", p.name, "-o", "jsonpath={.metadata.uid}")
	check(p, err)
	return uid
}

// forceAndCount deletes the pod with grace 0, and returns how many cgroups its nodes leave.
func (p *pod) forceAndCount(ids []string) int {
	p.Helper()
	uid, before := p.uid(), len(ofNodes(ids))
	p.force()
	p.settled(uid)
	left := len(ofNodes(ids))
	p.Logf("measured: %d nodes had %d cgroups, and left %d", len(ids), before, left)
	return left
}

func TestBareDockerdLeaks(t *testing.T) {
	needNode(t)
	if minorVersion(t, "kubelet") == 30 {
		t.Skip("the kubelet of 1.30 gives a forced deletion the whole grace period, in which dockerd cleans up")
	}
	p := start(t, "bare", spec(fmt.Sprintf(dindPod, "", "command: [dockerd-entrypoint.sh],")))
	if p.forceAndCount(p.nodes(3)) == 0 {
		t.Error("nothing leaks without the launcher, so the other tests prove nothing")
	}
}

func TestNodesLeaveNoCgroup(t *testing.T) {
	needNode(t)
	for _, c := range []struct {
		name                      string
		nodes, others, millicores int
	}{{"three", 3, 0, 0}, {"ten", 10, 0, 0}, {"beside-others", 3, 3, 0}, {"one-limited", 1, 0, 200}, {"three-limited", 3, 0, 200}} {
		t.Run(c.name, func(t *testing.T) {
			p := start(t, c.name, spec(fmt.Sprintf(dindPod, "", "")))
			nodes := p.nodes
			if c.nodes > 3 { // that many real ones do not fit on a small machine
				nodes = p.standInNodes
			}
			ids, log := nodes(c.nodes), p.follow("dind")
			for range c.others { // as PID 1, sleep ignores SIGTERM
				ids = append(ids, strings.TrimSpace(p.exec("dind", "nodes.sh; docker run -d --network none stand-in-node sleep 9999")))
			}
			check(t, log.Await("waiting for the pod's end"))
			p.limitCPU(c.millicores)
			defer func() {
				if t.Failed() {
					t.Log(log.Log())
				}
			}()
			if left := p.forceAndCount(ids); left > 0 {
				t.Errorf("%d cgroups are left", left)
			}
			if c.millicores == 0 {
				check(t, log.Await(fmt.Sprintf(`killed %d nodes of 1 kind cluster \(e2e\) in`, c.nodes)))
			}
			t.Log("measured:", regexp.MustCompile(`(killed|stopped|removed) \d.*`).FindAllString(log.Log(), -1))
		})
	}
}

// Images such as nginx and postgres have a stop signal of their own. After any other, Docker starts them again.
func TestAContainerThatAlwaysRestartsStaysStopped(t *testing.T) {
	needNode(t)
	p := start(t, "restarts", spec(fmt.Sprintf(dindPod, "", "")))
	ids := p.standInNodes(1)
	log := p.follow("dind")
	// The second container ignores SIGTERM. So the daemon lives on for long enough to restart the first.
	// Docker's events go to the launcher's stderr, so that they keep their order with its log.
	ids = append(ids, strings.Fields(p.exec("dind", `
		docker run -d --network none --name web --restart=always --stop-signal SIGQUIT stand-in-node \
			sh -c 'trap exit TERM QUIT; sleep 9999 & wait'
		docker run -d --network none stand-in-node sleep 9999
		docker events --since 0 --filter container=web --format 'web: {{.Action}}' >/proc/1/fd/2 2>&1 &`))...)
	check(t, log.Await("web: start"))

	if left := p.forceAndCount(ids); left > 0 {
		t.Errorf("%d cgroups are left", left)
	}
	check(t, log.Await("web: die(?s:.*)stopped 2 "))
	if starts := strings.Count(log.Log(), "web: start"); starts != 1 {
		t.Errorf("the container has started %d times, want 1:\n%s", starts, log.Log())
	}
}

func TestCleanupLeavesTheKubeconfigAsKindDoes(t *testing.T) {
	if needNode(t); nodeImage == "" {
		t.Skip("only a real cluster has a kubeconfig; NODE_IMAGE names no image")
	}
	p := start(t, "kubeconfig", spec(fmt.Sprintf(dindPod, "", "")))
	p.nodes(1)
	out := p.exec("dind", `grep -c kind-e2e ~/.kube/config; cp ~/.kube/config /tmp/kinds; jnlp-launcher cleanup 2>&1
		kind delete cluster --name e2e --kubeconfig /tmp/kinds; ! grep kind-e2e ~/.kube/config; diff /tmp/kinds ~/.kube/config | grep '^[-+][a-z]' | grep -v -e '\[\]$' -e '""$' || echo the same`)
	contains(t, out, "removed 1 kind cluster (e2e) with 1 node", "the same")
}

func TestAHookReachesTheSiblingsDaemon(t *testing.T) {
	needNode(t)
	p := start(t, "sibling", spec(fmt.Sprintf(dindPod, `{name: jnlp, image: AGENT_IMAGE},`, `args: [dockerd, "--host=unix:///run/docker.sock", "--host=tcp://127.0.0.1:2375", "--tls=false"],`)),
		"LAUNCHER_CLEANUP_COMMAND=sleep 0.7; echo the daemon says $(wget -qO- http://127.0.0.1:2375/_ping)")
	ids, log := p.standInNodes(3), p.connected()
	if left := p.forceAndCount(ids); left > 0 {
		t.Errorf("%d cgroups are left", left)
	}
	check(t, log.Await("the daemon says OK"))
}

func TestNestingHoldsUnderSIGKILL(t *testing.T) {
	needNode(t)
	for _, dir := range slices.Backward(cgroups()) {
		_ = os.Remove(dir) // the empty /docker of earlier tests
	}
	others := cgroups()
	p := start(t, "nested", spec(fmt.Sprintf(dindPod, "", `env: [{name: LAUNCHER_NEST_CGROUPS, value: "true"}],`)))
	ids, uid := p.nodes(3), p.uid()
	before := len(ofNodes(ids))
	check(t, rig.Run("ctr", "tasks", "kill", "--signal", "SIGKILL", p.containerID()))
	p.exited("dind", 137)
	p.force()
	p.settled(uid)
	left := slices.DeleteFunc(cgroups(), func(path string) bool { return slices.Contains(others, path) })
	if t.Logf("measured: 3 nodes had %d cgroups, and %d of any kind are left", before, len(left)); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

// onNodeDaemon runs a script against the daemon outside any pod.
func onNodeDaemon(tb testing.TB, script string) string {
	tb.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Env = docker().Env
	cmd.Env = append(cmd.Env, "PATH="+rig.Root("test/nodes")+":"+filepath.Dir(rig.DockerClient())+":"+os.Getenv("PATH"), "HOME="+workDir(""), "KUBECONFIG="+workDir("kubeconfig"))
	out, err := rig.Output(cmd)
	check(tb, err)
	return out
}

func TestTheNodesDaemonIsLeftAlone(t *testing.T) {
	needNode(t)
	onNodeDaemon(t, "nodes.sh theirs")
	defer onNodeDaemon(t, "kind delete clusters --all")
	for name, network := range map[string]string{"outside": "false", "host-network": "true"} {
		p := start(t, name, spec(`serviceAccountName: jenkins-agent, hostNetwork: `+network+`, volumes: [{name: socket, hostPath: {path: `+nodeSocket+`}}], containers: [
			{name: jnlp, image: AGENT_IMAGE, securityContext: {runAsUser: 0}, volumeMounts: [{name: socket, mountPath: /run/docker.sock}]}]`))
		log := p.connected()
		p.force()
		check(t, log.Await(`leaving 1 kind cluster \(theirs\) .* not proven to be this pod's: .*LAUNCHER_KIND_CLUSTERS(?s:.*)Terminated: `))
	}
	contains(t, onNodeDaemon(t, "kind get clusters; docker ps --format '{{.Status}}'"), "theirs\nUp ")
}

func TestTheExampleHooksWithTheRealKind(t *testing.T) {
	needNode(t)
	p := start(t, "hooks", spec(fmt.Sprintf(dindPod, "", "")))
	p.standInNodes(1)
	// kind fails on the journal and the kubelet's files, which a stand-in node lacks, and exports the rest.
	log := p.exec("dind", `LAUNCHER_HOOKS_DIR=/example-hooks LAUNCHER_KIND_CLEANUP=off KIND_LOGS_DIR=/tmp/logs jnlp-launcher cleanup 2>&1 || true
		cat /tmp/logs/hooks/e2e/*/serial.log; kind get clusters`)
	contains(t, log, "hook 20-delete-kind-clusters.sh: done", "\nready", "No kind clusters found")
}

// BenchmarkRemoval times SIGTERM to the moment at which three nodes have no cgroup left. kind takes
// turns with the launcher, in pods that are alike, and is timed both to that moment and to its exit.
func BenchmarkRemoval(b *testing.B) {
	needNode(b)
	for _, millicores := range []int{0, 200} {
		b.Run(fmt.Sprint("limit-", millicores, "m"), func(b *testing.B) {
			var ours, kindsCgroups, kinds []time.Duration
			remove := func(how string, command ...string) (cgroupsGone, exited time.Duration) {
				p := start(b, fmt.Sprint("removal-", millicores, "-", len(kinds), how), spec(fmt.Sprintf(dindPod, "", "")))
				left, id := ofNodes(p.nodes(3)), p.containerID()
				p.limitCPU(millicores)
				began := time.Now()
				process, err := rig.Start(exec.Command("ctr", slices.Concat([]string{"tasks"}, command[:3], []string{id}, command[3:])...))
				check(b, err)
				for _, dir := range left {
					for _, err := os.Stat(dir); err == nil && time.Since(began) < rig.Patience; _, err = os.Stat(dir) {
						time.Sleep(5 * time.Millisecond)
					}
				}
				cgroupsGone = time.Since(began)
				check(b, process.Exits(0))
				exited = time.Since(began)
				p.delete()
				return cgroupsGone, exited
			}
			for b.Loop() {
				gone, _ := remove("launcher", "kill", "--signal", "SIGTERM")
				ours = append(ours, gone)
				gone, exited := remove("kind", "exec", "--exec-id", "kind", "kind", "delete", "clusters", "--all")
				kindsCgroups, kinds = append(kindsCgroups, gone), append(kinds, exited)
			}
			b.Log("launcher", ours, "kind", kinds)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(rig.Median(ours).Milliseconds()), "launcher-ms")
			b.ReportMetric(float64(rig.Median(kindsCgroups).Milliseconds()), "kind-cgroups-ms")
			b.ReportMetric(float64(rig.Median(kinds).Milliseconds()), "kind-ms")
			b.ReportMetric(float64(rig.Median(ours))/float64(rig.Median(kinds)), "ratio")
		})
	}
}
