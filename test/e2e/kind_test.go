//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// dindPod mounts the node's cgroups, as kind's own advice for pods once was.
const dindPod = `serviceAccountName: jenkins-agent,
	volumes: [{name: cgroup, hostPath: {path: /sys/fs/cgroup}}, {name: images, emptyDir: {}}, {name: run, emptyDir: {}}],
	containers: [%s {name: dind, image: DIND_IMAGE, securityContext: {privileged: true}, %s
		volumeMounts: [{name: cgroup, mountPath: /sys/fs/cgroup}, {name: images, mountPath: /var/lib/docker}, {name: run, mountPath: /run}]}]`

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

// nodes starts stand-in nodes in the pod, and checks that the real kind sees them.
func (p *pod) nodes(count int) (ids []string) {
	p.Helper()
	p.follow("dind")
	ids = strings.Fields(p.exec("dind", "until docker info >/dev/null 2>&1; do sleep 0.1; done; nodes.sh"+strings.Repeat(" e2e", count)))
	if seen := p.exec("dind", "kind get clusters"); seen != "e2e\n" || len(ids) != count || !strings.Contains(strings.Join(ofNodes(ids), " "), "kubelet.slice") {
		p.Fatalf("kind sees %q, and %d nodes have the cgroups %v", seen, len(ids), ofNodes(ids))
	}
	p.Cleanup(func() {
		for _, dir := range slices.Backward(cgroups()) {
			_ = os.Remove(dir) // so that the next test starts clean
		}
	})
	return ids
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
			return fmt.Errorf("the pod's own cgroups are still there: %v", left)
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
	p := start(t, "bare", spec(fmt.Sprintf(dindPod, "", "command: [dockerd-entrypoint.sh],")))
	if p.forceAndCount(p.nodes(3)) == 0 {
		t.Error("nothing leaks without the launcher, so the other tests prove nothing")
	}
}

func TestNodesLeaveNoCgroup(t *testing.T) {
	needNode(t)
	for _, count := range []int{3, 10} {
		p := start(t, fmt.Sprint("nodes-", count), spec(fmt.Sprintf(dindPod, "",
			`env: [{name: LAUNCHER_CLEANUP_COMMAND, value: "until kind get clusters 2>&1 | grep No.kind.clusters; do sleep 0.2; done"}],`)))
		ids, log := p.nodes(count), p.follow("dind")
		check(t, log.Await("waiting for the pod's end"))
		if left := p.forceAndCount(ids); left > 0 {
			t.Errorf("%d cgroups are left:\n%s", left, log.Log())
		}
		contains(t, log.Log(), fmt.Sprintf("removed 1 kind cluster (e2e) with %d nodes", count), "No kind clusters found")
	}
}

func TestAHookReachesTheSiblingsDaemon(t *testing.T) {
	needNode(t)
	p := start(t, "sibling", spec(fmt.Sprintf(dindPod, `{name: jnlp, image: AGENT_IMAGE},`, `args: [dockerd, "--host=unix:///run/docker.sock", "--host=tcp://127.0.0.1:2375", "--tls=false"],`)),
		"LAUNCHER_CLEANUP_COMMAND=sleep 0.7; echo the daemon says $(wget -qO- http://127.0.0.1:2375/_ping)")
	ids, log := p.nodes(3), p.connected()
	if left := p.forceAndCount(ids); left > 0 {
		t.Errorf("%d cgroups are left", left)
	}
	check(t, log.Await("the daemon says OK"))
}

func TestNestingHoldsUnderSIGKILL(t *testing.T) {
	needNode(t)
	p := start(t, "nested", spec(fmt.Sprintf(dindPod, "", `env: [{name: LAUNCHER_NEST_CGROUPS, value: "true"}],`)))
	ids, uid := p.nodes(3), p.uid()
	id, err := kubectl("", "get", "pod", p.name, "-o", "jsonpath={.status.containerStatuses[0].containerID}")
	check(t, err)
	before := len(ofNodes(ids))
	check(t, rig.Run("ctr", "tasks", "kill", "--signal", "SIGKILL", strings.TrimPrefix(id, "containerd://")))
	p.exited("dind", 137)
	p.force()
	p.settled(uid)
	if t.Logf("measured: 3 nodes had %d cgroups, and %d of any kind are left", before, len(cgroups())); len(cgroups()) > 0 {
		t.Errorf("left: %v", cgroups())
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
	p.nodes(1)
	// kind fails on the journal and the kubelet's files, which a stand-in node lacks, and exports the rest.
	log := p.exec("dind", `LAUNCHER_HOOKS_DIR=/example-hooks LAUNCHER_KIND_CLEANUP=off KIND_LOGS_DIR=/tmp/logs jnlp-launcher cleanup 2>&1 || true
		cat /tmp/logs/hooks/e2e/*/serial.log; kind get clusters`)
	contains(t, log, "hook 20-delete-kind-clusters.sh: done", "\nready", "No kind clusters found")
}

// BenchmarkRemoval times the launcher, from SIGTERM to its proof that the nodes
// are gone, and kind, in turns on the same daemon.
func BenchmarkRemoval(b *testing.B) {
	needNode(b)
	for name, clusters := range map[string]string{"1x10": strings.Repeat(" a", 10), "3x1": " a b c"} {
		b.Run(name, func(b *testing.B) {
			var ours, kinds []time.Duration
			for b.Loop() {
				onNodeDaemon(b, "nodes.sh"+clusters)
				hostname, _ := os.Hostname()
				cmd := exec.Command(rig.Bin("standin"), "container", rig.Bin("jnlp-launcher"), "sidecar")
				cmd.Env = []string{"DOCKER_HOST=unix://" + nodeSocket, "POD_NAME=" + hostname, "LAUNCHER_SERVICE_ACCOUNT_DIR=" + b.TempDir(), "LAUNCHER_STATE_DIR=" + b.TempDir()}
				cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS}
				launcher, err := rig.Start(cmd)
				check(b, err)
				check(b, launcher.Await("waiting"))
				began := time.Now()
				launcher.Signal(syscall.SIGTERM)
				check(b, launcher.Await("removed"))
				ours = append(ours, time.Since(began))
				check(b, launcher.Exits(143))

				onNodeDaemon(b, `test -z "$(docker ps -aq)"; nodes.sh`+clusters)
				began = time.Now()
				onNodeDaemon(b, "kind delete clusters --all")
				kinds = append(kinds, time.Since(began))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(rig.Median(ours).Milliseconds()), "launcher-ms")
			b.ReportMetric(float64(rig.Median(kinds).Milliseconds()), "kind-ms")
			b.ReportMetric(float64(rig.Median(ours))/float64(rig.Median(kinds)), "ratio")
		})
	}
}
