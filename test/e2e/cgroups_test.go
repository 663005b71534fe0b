//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const besideAgent = `{name: jnlp, image: AGENT_IMAGE},`

// killedPods is how many pods die before the one that removes their cgroups.
func killedPods() int {
	if os.Getenv("FULL") != "" {
		return 20
	}
	return 2
}

// startBuildStep leaves BuildKit in the middle of a step, and prints the name of that step's cgroup.
const startBuildStep = `
	printf 'FROM stand-in-node\nRUN sleep 9999\n' | DOCKER_BUILDKIT=1 docker build --network none - >/tmp/build 2>&1 &
	for try in $(seq 90); do
		cat /proc/[0-9]*/cgroup 2>/dev/null | sed -n 's|.*:pids:/docker/buildkit/||p' | grep -m 1 . && exit
		sleep 1
	done
	cat /tmp/build
	exit 1`

// keepStarting starts one short container after another, until the file /tmp/stop exists.
const keepStarting = `
	(until [ -e /tmp/stop ]; do
		docker run --rm --network none stand-in-node sleep 0.1 && echo started || echo failed
		sleep 1
	done; echo stopped) >/tmp/starts 2>&1 &`

// stopStarting ends that, and prints what has become of each container.
const stopStarting = "touch /tmp/stop; until grep -q stopped /tmp/starts; do sleep 0.2; done; cat /tmp/starts"

// killWithContainers gives a new pod a node and runs a script there, and then ends the pod by SIGKILL.
// It returns the ID of the node, and those that the script prints.
func killWithContainers(t *testing.T, name, script string) []string {
	t.Helper()
	p := start(t, name, spec(fmt.Sprintf(dindPod, "", "")))
	ids := append(p.standInNodes(1), strings.Fields(p.exec("dind", script))...)
	uid := p.uid()
	check(t, rig.Run("ctr", "tasks", "kill", "--signal", "SIGKILL", p.containerID()))
	p.exited("dind", 137)
	p.force()
	p.settled(uid)
	for _, id := range ids {
		if len(ofNodes([]string{id})) == 0 {
			t.Fatalf("%s has left no cgroup of %s, so the test proves nothing", name, id)
		}
	}
	return ids
}

func TestTheNextPodRemovesWhatKilledPodsHaveLeft(t *testing.T) {
	needNode(t)
	t.Parallel()
	// A live node has cgroups without a process too. They would be lost, although the kernel protects the others.
	const off = `env: [{name: LAUNCHER_KIND_CLEANUP, value: "off"}],`
	sibling := start(t, "live-sibling", spec(fmt.Sprintf(dindPod, "", off)))
	live := sibling.standInNodes(2)
	sibling.exec("dind", "docker pause "+live[1])
	defer sibling.exec("dind", "docker rm --force "+strings.Join(live, " "))
	liveCgroups := ofNodes(live)

	dead := killWithContainers(t, "killed-0", startBuildStep)
	for i := 1; i < killedPods(); i++ {
		const plainContainer = "docker run -d --network none stand-in-node sleep 9999"
		dead = append(dead, killWithContainers(t, fmt.Sprint("killed-", i), plainContainer)...)
	}
	// This is what stays of a node if its daemon is killed in the middle of removing it.
	for _, dir := range slices.Backward(ofNodes(dead[:1])) {
		if strings.Contains(dir, "/pids/") || strings.Contains(dir, "/unified/") {
			check(t, os.Remove(dir))
		}
	}
	leaked := len(ofNodes(dead))

	sibling.exec("dind", keepStarting)
	next := start(t, "next", spec(fmt.Sprintf(dindPod, "", "")))
	log := next.follow("dind")
	began := time.Now()
	next.exec("dind", awaitDaemon)
	check(t, log.Await(`removed \d+ cgroups of \d+ containers that dead Docker daemons had left on the node`))
	t.Logf("measured: %d killed pods had left %d cgroups; %s after its start the next one has %s", killedPods(), leaked,
		time.Since(began).Round(time.Second), regexp.MustCompile(`removed \d+ cgroups.*`).FindString(log.Log()))
	if left := ofNodes(dead); len(left) > 0 {
		t.Errorf("these cgroups are left: %v", left)
	}

	if now := ofNodes(live); !slices.Equal(now, liveCgroups) {
		t.Errorf("the live sibling had the cgroups %v, and now has %v", liveCgroups, now)
	}
	starts := sibling.exec("dind", stopStarting)
	if !strings.Contains(starts, "started") || strings.Contains(starts, "failed") {
		t.Errorf("not all of the sibling's containers have started:\n%s", starts)
	}
	t.Logf("measured: meanwhile the sibling kept its %d cgroups, and started %d containers", len(liveCgroups),
		strings.Count(starts, "started"))
	contains(t, sibling.exec("dind", "docker unpause "+live[1]+"; docker exec "+live[1]+" sh -c 'echo works'"), "works")
	if log := mustRun(t, "logs", sibling.name, "dind"); strings.Contains(log, "dead Docker daemon") {
		t.Errorf("the sibling has removed cgroups, although LAUNCHER_KIND_CLEANUP is off:\n%s", log)
	}
}

// stallDaemon stands for a slow node.
const stallDaemon = `
	daemon=$(cat /run/docker.pid)
	kill -STOP $daemon
	(sleep 10; kill -CONT $daemon) >/dev/null 2>&1 &`

func TestASlowRemovalOutlastsAForcedDeletion(t *testing.T) {
	needNode(t)
	if minorVersion(t, "kubelet") != 30 {
		t.Skip("this test needs the kubelet of 1.30, which gives a forced deletion more than 2 s")
	}
	t.Parallel()
	for _, c := range []struct{ name, setting, script, want string }{
		{"slow-daemon", "now", stallDaemon, "removed 1 kind cluster"},
		// The daemon gives the nodes 10 s.
		{"no-removal", "off", "true", "Terminated: "},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := start(t, c.name, spec(fmt.Sprintf(dindPod, besideAgent, "")),
				"LAUNCHER_DRAIN_TIMEOUT=1m", "LAUNCHER_KIND_CLEANUP="+c.setting)
			ids := p.standInNodes(3)
			agentLog := p.connected()
			log := p.follow("dind")
			check(t, log.Await("following the agent"))
			p.exec("dind", c.script)
			left := p.forceAndCount(ids)
			check(t, agentLog.Await("the pod's deletion is forced"))
			check(t, log.Await("Terminated: "))
			t.Log("measured:", regexp.MustCompile(`(?m)^.* jnlp-launcher .*`).FindAllString(log.Log(), -1))
			if left > 0 || !strings.Contains(log.Log(), c.want) {
				t.Errorf("%d cgroups are left:\n%s", left, log.Log())
			}
		})
	}
}

func TestADaemonWithTooLargeAnMTU(t *testing.T) {
	needNode(t)
	t.Parallel()
	const smallInterface = "ip link set eth0 mtu 1450"
	for _, c := range []struct{ name, network, flag, want string }{
		{"interface", smallInterface, "", "--mtu=1450"},
		{"route", "ip route change $(ip route | grep default) mtu 1400", "", "--mtu=1400"},
		{"corrected", smallInterface, "--mtu=1450", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			// The test image's own configuration has no bridge.
			script := c.network + "; echo {} >/etc/docker/daemon.json; " +
				"exec jnlp-launcher sidecar -- dockerd --iptables=false --ip-forward=false " + c.flag
			command := fmt.Sprintf("command: [sh, -ec, %q],", script)
			p := start(t, "mtu-"+c.name, spec(fmt.Sprintf(dindPod, besideAgent, command)))
			agentLog := p.follow("jnlp")
			p.follow("dind")
			table := p.exec("dind", awaitDaemon+"; jnlp-launcher check")
			contains(t, table, "is this pod's")
			if c.want == "" {
				if all := table + mustRun(t, "logs", p.name, "dind"); strings.Contains(all, "MTU") {
					t.Errorf("the MTU is right, but:\n%s", all)
				}
				return
			}
			contains(t, table, "has an MTU of 1500", c.want)
			check(t, agentLog.Await("MTUMismatch: .* has an MTU of 1500.*"+c.want))
			t.Log("measured:", regexp.MustCompile(`(?m)^MTU.*`).FindString(table))
		})
	}
}
