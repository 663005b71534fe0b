//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestABadTunnelTakesTheWholePod(t *testing.T) {
	p := start(t, "bad-tunnel", spec(`serviceAccountName: jenkins-agent, containers: [
		{name: jnlp, image: AGENT_IMAGE},
		{name: tools, image: AGENT_IMAGE, command: [sh, -c, "trap exit TERM; sleep 9999 & wait"]}]`),
		append(badTunnel(), "KUBECONFIG=/no/such/file")...)
	p.leftItsCause("HostNotFound")
	end := p.exited("jnlp", 69)
	contains(t, end.Message, `HostNotFound: cannot resolve "jenkins-service-bad" (JENKINS_TUNNEL)`, "\nhint: ")
	t.Log("the watcher saw exit code", end.ExitCode, "and:", end.Message)
}

func TestAPodWithGrace0StillShowsItsCause(t *testing.T) {
	p := start(t, "no-grace", spec("terminationGracePeriodSeconds: 0, "+agentOnly), "JENKINS_URL=jenkins:8080")
	p.leftItsCause("InvalidConfig")
	contains(t, p.exited("jnlp", 78).Message, `set JENKINS_URL to "http://jenkins:8080"`)
}

func TestWithoutRBACItStillExitsWithItsCause(t *testing.T) {
	p := start(t, "no-rbac", spec(`containers: [{name: jnlp, image: AGENT_IMAGE}]`), badTunnel()...)
	contains(t, p.exited("jnlp", 69).Message, "HostNotFound: ")
	log, err := kubectl("", "logs", p.name)
	check(t, err)
	contains(t, log, "cannot delete the pod", "403", "as the chart and deploy/ do")
	if lines := strings.Split(strings.TrimSpace(log), "\n"); !strings.HasPrefix(lines[len(lines)-2], "HostNotFound: ") {
		t.Errorf("the cause does not end the log:\n%s", log)
	}
}

func TestHooksRunUnderAForcedDeletion(t *testing.T) {
	p := start(t, "forced", spec(agentOnly), "LAUNCHER_CLEANUP_COMMAND=sleep 1; echo cleaned after $CLEANUP_REASON")
	log := p.connected()
	p.force()
	check(t, log.Await("cleaned after Terminated(?s:.*)Terminated: received SIGTERM"))
}

// The other tests here have the Role of deploy/, which allows only evictions.
func TestEachRoleLetsAPodEndItself(t *testing.T) {
	needNode(t)
	for name, values := range map[string][]string{
		"default":      {chart()},
		"delete":       {chart(), "--set=permissions=delete"},
		"last-release": {lastReleaseDir(t) + "/deploy/chart"},
	} {
		t.Run(name, func(t *testing.T) {
			helm(t, "install", append([]string{name, "--set=serviceAccounts={" + name + "-role}"}, values...)...)
			defer helm(t, "uninstall", name)
			template := spec(`serviceAccountName: ` + name + `-role, containers: [
				{name: jnlp, image: AGENT_IMAGE}, {name: tools, image: AGENT_IMAGE, command: [jnlp-launcher, sidecar]}]`)
			failed := start(t, name+"-failed", template, "JENKINS_URL=jenkins:8080")
			replaced := start(t, name+"-replaced", template, "JENKINS_TUNNEL=:1", "LAUNCHER_CONNECT_TIMEOUT=2s")

			failed.leftItsCause("InvalidConfig")
			failed.exited("jnlp", 78)
			replaced.leftItsCause("Unreachable")
			contains(t, replaced.events(), "replacing the pod")
			for _, container := range []string{"jnlp", "tools"} { // Jenkins would abort the build
				if end, err := replaced.terminated(container); err == nil {
					t.Errorf("%s has exited before the pod was gone: %+v", container, end)
				}
			}
		})
	}
}

func TestAPodUnderADisruptionBudgetFreesItsResources(t *testing.T) {
	mustRun(t, "create", "poddisruptionbudget", "builds", "--selector=budget=builds", "--min-available=5")
	defer mustRun(t, "delete", "poddisruptionbudget", "builds")
	p := start(t, "budgeted", withMetadata(spec(withSidecar), "labels: {budget: builds}"), "LAUNCHER_MAX_RESTARTS=0")
	p.connected()
	mustRun(t, "wait", "--for=condition=Ready", "pod/"+p.name)
	p.exec("jnlp", "kill -KILL $(pidof java)")
	mustRun(t, "wait", "--for=jsonpath={.status.phase}=Failed", "pod/"+p.name, "--timeout=90s")
	contains(t, mustRun(t, "logs", "--all-containers", p.name), "disruption budget", "permissions=delete")
}

// The controller's own account, or an administrator's, must not fall under the policy.
func TestOtherAccountsDeleteAsBefore(t *testing.T) {
	for name, rule := range map[string]string{"scheduler": `apiGroups: [""], resources: [pods], verbs: [delete]`, "edit": `apiGroups: [""], resources: [pods], verbs: [create, delete, deletecollection, patch]`, "wildcard": `apiGroups: ["*"], resources: ["*"], verbs: ["*"]`} {
		_, err := kubectl("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "+name+"}, rules: [{"+rule+"}]}\n", "create", "-f", "-")
		check(t, err)
		_, err = kubectl("", "create", "rolebinding", name, "--role", name, "--serviceaccount", namespace+":"+name)
		check(t, err)
		if name != "scheduler" { // nor may the launcher's Role take that right away
			_, err = kubectl("", "create", "rolebinding", name+"-launcher", "--role", "jnlp-launcher", "--serviceaccount", namespace+":"+name)
			check(t, err)
			check(t, rig.Eventually(func() error {
				_, err := kubectl("", "--as", "system:serviceaccount:"+namespace+":"+name, "auth", "can-i", "create", "events")
				return err
			}))
		}
		check(t, rig.Eventually(func() error {
			_, err := kubectl("", "--as", "system:serviceaccount:"+namespace+":"+name, "delete", "pod", "controller", "--dry-run=server")
			return err
		}))
	}
}

const withSidecar = `serviceAccountName: jenkins-agent, containers: [
	{name: tools, image: AGENT_IMAGE, command: [jnlp-launcher, sidecar], env: [{name: LAUNCHER_DELETE_DELAY, value: 2s}], resources: {limits: {cpu: 200m, memory: 32Mi}}},
	{name: jnlp, image: AGENT_IMAGE, resources: {limits: {cpu: "1", memory: 160Mi}}}]`

// On cgroup v2 the kernel kills the whole container. On v1 this test has to make the launcher its first choice.
func TestTheSidecarDeletesAfterAnOOMKill(t *testing.T) {
	p := start(t, "oom", spec(withSidecar))
	p.connected()
	sidecar := p.follow("tools")
	check(t, sidecar.Await("following the agent"))
	_, _ = kubectl("", "exec", p.name, "-c", "jnlp", "--", "sh", "-c",
		`echo 1000 > /proc/1/oom_score_adj; while :; do dd if=/dev/zero bs=2M count=1 2>/dev/null | sleep 999 & done`)
	p.leftItsCause("AgentCrashed")
	contains(t, p.events(), "the agent container was killed", "its memory limit is 160Mi")
	contains(t, p.exited("jnlp", 137).Reason, "OOMKilled")
	check(t, sidecar.Await("deleted the pod"))
}

func TestAnOOMKillOfTheJVMNamesTheLimit(t *testing.T) {
	needNode(t) // elsewhere the launcher may die with it
	p := start(t, "oom-java", spec(withSidecar), "JAVA_OPTS=-Xms1g -XX:+AlwaysPreTouch")
	p.leftItsCause("AgentCrashed")
	contains(t, p.exited("jnlp", 137).Message, "killed for lack of memory (OOM)", "the container's memory limit is 160Mi")
}

func TestTheLauncherFitsIn32MiB(t *testing.T) {
	if rig.AgentJar() != "" {
		t.Skip("a real JVM does not")
	}
	p := start(t, "tight", spec(`serviceAccountName: jenkins-agent, containers: [{name: jnlp, image: AGENT_IMAGE, resources: {limits: {memory: 32Mi}}}]`),
		"LAUNCHER_MAX_RESTARTS=0", "LAUNCHER_CLEANUP_COMMAND=head -c 100000000 /dev/zero; echo; echo survived")
	log := p.connected()
	p.exec("jnlp", `head -c 100000000 /dev/zero > /proc/$(pidof java)/fd/1; kill -KILL $(pidof java)`)
	p.leftItsCause("AgentCrashed")
	check(t, log.Await("survived(?s:.*)deleted the pod"))
	contains(t, p.exited("jnlp", 137).Message, "the JVM was killed by SIGKILL")
}

func TestThreeContainersGoAtOnce(t *testing.T) {
	const three = `containers: [{name: jnlp, image: AGENT_IMAGE}, {name: a, image: AGENT_IMAGE, command: [%[1]s]}, {name: b, image: AGENT_IMAGE, command: [%[1]s]}]`
	for _, c := range []struct {
		name, command string
		code          int
	}{
		{"launchers", "jnlp-launcher, sidecar", 143},
		{"traps", `sh, -c, "trap 'exit 143' TERM; sleep 9999 & wait"`, 143}, // as fast as the kubelet can be
		{"sleepers", "sleep, 9999d", 137},
	} {
		p := start(t, c.name, spec(fmt.Sprintf(three, c.command)))
		p.connected()
		_, err := kubectl("", "wait", "--for=condition=Ready", "pod/"+p.name)
		check(t, err)
		t.Logf("measured: the pod of %s was gone after %s", c.name, p.delete())
		// 137 would be the kubelet's SIGKILL at the end of the grace period.
		p.exited("a", c.code)
		p.exited("b", c.code)
		p.exited("jnlp", 143)
	}
}

func TestANativeSidecar(t *testing.T) {
	p := start(t, "native", spec(`serviceAccountName: jenkins-agent, containers: [{name: jnlp, image: AGENT_IMAGE}], initContainers: [
		{name: native, image: AGENT_IMAGE, restartPolicy: Always, command: [jnlp-launcher, sidecar], volumeMounts: [{name: workspace-volume, mountPath: /home/jenkins/agent}]}]`),
		badTunnel()...)
	log := p.follow("native")
	p.leftItsCause("HostNotFound")
	p.exited("jnlp", 69)
	check(t, log.Await("deleted the pod"))
}

func TestThirtyFailingPodsLeaveOnlyTheirCauses(t *testing.T) {
	failures := [][]string{
		append([]string{"HostNotFound"}, badTunnel()...),
		{"InvalidConfig", "JENKINS_URL=jenkins"},
		{"ListenerNotFound", "JENKINS_URL=http://" + controller + ":8080/wrong/", "LAUNCHER_CONNECT_TIMEOUT=1s"},
		{"BadSecret", "JENKINS_SECRET=ffffffffffffffff", "LAUNCHER_CONNECT_TIMEOUT=1ms"},
		{"Unreachable", "JENKINS_TUNNEL=:1", "LAUNCHER_CONNECT_TIMEOUT=1s", "LAUNCHER_REPLACE_TIMEOUT=0"},
	}
	var pods []*pod
	for i := range 30 {
		pods = append(pods, start(t, fmt.Sprint("failing-", i), spec(agentOnly), failures[i%len(failures)][1:]...))
	}
	for i, p := range pods {
		reason := failures[i%len(failures)][0]
		p.leftItsCause(reason)
		end, err := p.terminated("jnlp")
		check(t, err)
		contains(t, end.Message, reason+": ")
	}
}
