//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// reportPod has a small workspace, and a container maven with limits. Its image has the stand-in programs.
const reportPod = `%s securityContext: {runAsUser: 1000}, volumes: [{name: scratch, emptyDir: {}}], containers: [
	{name: jnlp, image: STOCK_AGENT, env: [{name: LAUNCHER_LOG_FORMAT, value: json}]},
	{name: maven, image: STOCK_AGENT, command: [sleep, 99d], resources: {limits: {cpu: 500m, memory: 256Mi}},
		volumeMounts: [{name: scratch, mountPath: /scratch}]} %s]`

type podReport struct {
	Containers []struct {
		Name                    string
		MemoryPeak, MemoryLimit int64
		CPUThrottled            *float64
	}
	Incidents []struct{ Kind, Container, Message string }
}

func (p *pod) report() (r podReport) {
	p.Helper()
	check(p, json.Unmarshal([]byte(p.exec("jnlp", `"$JNLP_LAUNCHER" report --json`)), &r))
	return r
}

// mavenPID returns the node's PID of the launcher in the container maven.
func (p *pod) mavenPID() int {
	p.Helper()
	id := mustRun(p, "get", "pod", p.name, "-o", `jsonpath={.status.containerStatuses[?(@.name=="maven")].containerID}`)
	tasks, err := rig.Output(exec.Command("ctr", "tasks", "ls"))
	check(p, err)
	pid, err := strconv.Atoi(regexp.MustCompile(filepath.Base(id) + `\s+(\d+)`).FindStringSubmatch(tasks)[1])
	check(p, err)
	return pid
}

// cgroupFile returns the path of a control file of a process's cgroup.
func cgroupFile(t *testing.T, pid int, name string) string {
	t.Helper()
	controller, _, _ := strings.Cut(name, ".")
	memberships, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	check(t, err)
	path := regexp.MustCompile(`:` + controller + `:(.*)`).FindStringSubmatch(string(memberships))[1]
	return filepath.Join("/sys/fs/cgroup", controller, path, name)
}

func TestEachIncidentReachesTheConsole(t *testing.T) {
	install(t)
	j := newJenkins(t)
	template := spec(fmt.Sprintf(reportPod, "shareProcessNamespace: true,",
		`, {name: node, image: BUSYBOX, command: [cat], tty: true, securityContext: {runAsUser: 1001}}`))
	template = withMetadata(template, `annotations: {buildUrl: "http://jenkins/job/$(JENKINS_SECRET)/7/"}`)
	manifest, err := kubectl(complete(t, "incidents", template, j.url()), "patch", "--local", "-f", "-", "-o", "json",
		"-p", "spec: {volumes: [{name: workspace-volume, emptyDir: {medium: Memory, sizeLimit: 8Mi}}]}")
	check(t, err)
	p := create(t, "incidents", manifest)
	log, maven := p.connected(), p.follow("maven")
	check(t, maven.Await("following the agent"))
	check(t, p.follow("node").Await("WorkspaceNotWritable: container node runs as user 1001"))

	// A larger process in another container is not maven's, although maven can see it.
	p.exec("jnlp", "standin hold 300 >/dev/null 2>&1 &")
	p.exec("maven", "cp /usr/local/bin/standin /scratch/compiler; /scratch/compiler hold 226 600 >/dev/null 2>&1 &")
	check(t, log.Await(`MemoryNearLimit: container maven is at 9\d% of its 256Mi; the largest process is compiler, 2\d\dMi`))
	p.exec("maven", "killall -USR1 compiler")
	check(t, log.Await("OOMKill: .* in container maven, whose limit is 256Mi; the largest process was compiler"))

	pid := p.mavenPID()
	check(t, os.WriteFile(cgroupFile(t, pid, "pids.max"), []byte("60"), 0))
	p.exec("maven", "standin hog >/dev/null 2>&1 &")
	check(t, log.Await("PidsLimit: container maven"))
	j.sh("head -c 20000000 /dev/zero > /home/jenkins/agent/large")
	check(t, log.Await("DiskFull: "))
	contains(t, mustRun(t, "logs", "--tail=30", p.name, "maven"), "MemoryNearLimit", "OOMKill", "PidsLimit", "hint: ")
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	check(t, log.Await("ContainerKilled: container maven"))

	kinds := []string{"WorkspaceNotWritable", "MemoryNearLimit", "OOMKill", "PidsLimit", "DiskFull", "ContainerKilled"}
	contains(t, p.exec("jnlp", `"$JNLP_LAUNCHER" report`), kinds...)
	check(t, rig.Eventually(func() error {
		if events := p.events(); strings.Count(events, "jnlp-launcher ") != 4 {
			return errors.New("not four Events:\n" + events)
		}
		return nil
	}))
	j.do("terminate")
	p.exited("jnlp", 0)
	lastLines := mustRun(t, "logs", "--tail=30", p.name, "jnlp")
	summary := regexp.MustCompile(`.*"message":"summary".*`).FindString(lastLines)
	contains(t, summary, `"reason":"Finished"`, `"buildUrl":"http://jenkins/job/$(JENKINS_SECRET)/7/"`)
	for _, kind := range kinds {
		contains(t, summary, `"kind":"`+kind+`"`)
		contains(t, lastLines, `"incident":"`+kind+`"`)
	}
}

func TestAHealthyBuildHasNoIncident(t *testing.T) {
	install(t)
	p := start(t, "healthy-report", spec(fmt.Sprintf(reportPod, "", "")))
	log := p.connected()
	check(t, p.follow("maven").Await("following the agent"))

	// The use lasts until the kubelet, which measures every 10 to 15 s, has seen it.
	p.exec("maven", "standin hold 150 >/dev/null 2>&1 &")
	var workingSet int64
	check(t, rig.Eventually(func() error {
		metrics := mustRun(t, "get", "--raw", "/api/v1/nodes/mininode/proxy/metrics/resource")
		found := regexp.MustCompile(`container_memory_working_set_bytes{container="maven".*pod="healthy-report"} (\S+)`).FindStringSubmatch(metrics)
		if found != nil {
			value, _ := strconv.ParseFloat(found[1], 64)
			workingSet = int64(value)
		}
		if workingSet < 150<<20 {
			return errors.New("the kubelet has not seen the use")
		}
		return nil
	}))
	check(t, rig.Eventually(func() error {
		peak := p.report().Containers[1].MemoryPeak
		if peak < workingSet*9/10 || peak > workingSet*11/10 {
			return fmt.Errorf("the peak is %d, and the kubelet's working set %d", peak, workingSet)
		}
		t.Logf("measured: the peak is %d MiB, and the kubelet's working set %d MiB", peak>>20, workingSet>>20)
		return nil
	}))

	// Four times the limit is written, and read three times, which makes the cache active.
	p.exec("maven", `killall standin; dd if=/dev/zero of=/scratch/f bs=1M count=1024 2>&1; for i in 1 2 3; do md5sum /scratch/f; done`)
	r := p.report()
	agent, maven := r.Containers[0], r.Containers[1]
	if len(r.Incidents) > 0 || strings.Contains(log.Log(), `"level":"warn"`) || strings.Contains(p.events(), "jnlp-launcher ") {
		t.Errorf("a healthy pod has %+v, and the Events:\n%s", r.Incidents, p.events())
	}
	if agent.MemoryLimit != 0 || agent.CPUThrottled != nil || maven.MemoryLimit != 256<<20 || maven.CPUThrottled == nil || *maven.CPUThrottled == 0 {
		t.Errorf("only maven has limits, and it was throttled: %+v", r.Containers)
	}
}
