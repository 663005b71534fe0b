//go:build e2e

package e2e

import (
	"errors"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func byDigest(t *testing.T) string {
	t.Helper()
	listed, err := rig.Output(exec.Command("ctr", "images", "ls", "name=="+stockImage))
	check(t, err)
	name := "mirror.example.com:5000/hub/jenkins/inbound-agent@" + regexp.MustCompile(`sha256:\w+`).FindString(listed)
	check(t, rig.Run("ctr", "images", "tag", "--force", stockImage, name))
	return name
}

// The shapes are those of the Kubernetes plugin's test pods, and of the official chart's default template.
func TestInjectedPodsStartAndStop(t *testing.T) {
	inject(t)
	const (
		restricted = `securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}`
		limits     = `resources: {limits: {cpu: 512m, memory: 512Mi}}`
	)
	for _, c := range []struct {
		name, fields string
		sidecars     []string
		// wrap is the annotation jnlp-launcher/wrap.
		wrap string
		// before and after are kubectl's arguments.
		before, after string
	}{
		{name: "chart-default", fields: `containers: [{name: jnlp, image: STOCK_AGENT, args: ["` + standin.Secret + `", injected-chart-default], workingDir: /home/jenkins/agent, ` + limits + `}]`},
		{name: "tools", sidecars: []string{"a", "b", "c", "d", "e", "f"}, fields: `containers: [
			{name: a, image: BUSYBOX, command: [cat], tty: true}, {name: b, image: BUSYBOX, command: [/bin/cat], tty: true, stdin: true},
			{name: c, image: BUSYBOX, command: [sleep], args: [99d]}, {name: d, image: BUSYBOX, command: [sleep, infinity], securityContext: {runAsUser: 1000}},
			{name: e, image: BUSYBOX, command: [sleep], args: ["9999999"]}, {name: f, image: BUSYBOX, command: [tail, -f, /dev/null]},
			{name: server, image: BUSYBOX, command: [sh, -c, "trap exit TERM; sleep 9999 & wait"]}, {name: jnlp, image: STOCK_AGENT}]`},
		{name: "scripts", wrap: "a, b", sidecars: []string{"a", "b", "c", "d", "e"}, fields: `containers: [
			{name: a, image: BUSYBOX, args: [sleep, 99d]}, {name: b, image: BUSYBOX, args: [cat], tty: true},
			{name: c, image: BUSYBOX, command: [/bin/sh, -c], args: [cat], tty: true},
			{name: d, image: BUSYBOX, command: [sh, -c, "touch /tmp/ready && sleep infinity"]},
			{name: e, image: BUSYBOX, command: [sh, -ec, "echo ready\ntail -f /dev/null\n"]}, {name: jnlp, image: STOCK_AGENT}]`},
		{name: "dockerd", sidecars: []string{"dind"}, fields: `volumes: [{name: images, emptyDir: {}}], containers: [{name: jnlp, image: STOCK_AGENT, env: [{name: LAUNCHER_WAIT_FOR, value: docker}]},
			{name: dind, image: STOCK_DIND, command: [dockerd, --group=1000], securityContext: {privileged: true}, volumeMounts: [{name: images, mountPath: /var/lib/docker}]}]`},
		{name: "dind", sidecars: []string{"dind"}, fields: `volumes: [{name: images, emptyDir: {}}], containers: [{name: jnlp, image: STOCK_AGENT, env: [{name: LAUNCHER_WAIT_FOR, value: docker}]},
			{name: dind, image: STOCK_DIND, args: [--group=1000], securityContext: {privileged: true}, volumeMounts: [{name: images, mountPath: /var/lib/docker}]}]`},
		{name: "agent-injection", fields: `volumes: [{name: jenkins-agent, emptyDir: {}}],
			initContainers: [{name: set-up-jenkins-agent, image: STOCK_AGENT, volumeMounts: [{name: jenkins-agent, mountPath: /jenkins-agent}],
				command: [/bin/sh, -c, "cp $(command -v jenkins-agent) /jenkins-agent/jenkins-agent;cp -R /usr/share/jenkins/. /jenkins-agent"]}],
			containers: [{name: jnlp, image: STOCK_AGENT, command: [/jenkins-agent/jenkins-agent], env: [{name: JENKINS_AGENT_FILE, value: /jenkins-agent/agent.jar}],
				volumeMounts: [{name: jenkins-agent, mountPath: /jenkins-agent, readOnly: true}]}]`},
		{name: "shared-processes", sidecars: []string{"a"}, fields: `shareProcessNamespace: true, securityContext: {runAsUser: 0},
			containers: [{name: jnlp, image: STOCK_AGENT}, {name: a, image: BUSYBOX, command: [sleep, 99d]}]`},
		{name: "digest", fields: `containers: [{name: jnlp, image: "` + byDigest(t) + `"}]`},
		{name: "names-taken", fields: `volumes: [{name: jnlp-launcher, emptyDir: {}}], containers: [{name: jnlp, image: STOCK_AGENT, volumeMounts: [{name: jnlp-launcher, mountPath: /.jnlp-launcher-2/}]}]`},
		{name: "restricted", sidecars: []string{"a"}, fields: `securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}},
			containers: [{name: jnlp, image: STOCK_AGENT, ` + restricted + `}, {name: a, image: BUSYBOX, command: [cat], tty: true, ` + restricted + `}]`,
			before: "label namespace " + namespace + " pod-security.kubernetes.io/enforce=restricted", after: "label namespace " + namespace + " pod-security.kubernetes.io/enforce-"},
		{name: "quota", fields: `containers: [{name: jnlp, image: STOCK_AGENT, ` + limits + `}]`,
			before: "create quota full --hard=limits.cpu=512m,limits.memory=512Mi,requests.cpu=512m,requests.memory=512Mi", after: "delete quota full"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.before != "" {
				_, err := kubectl("", strings.Fields(c.before)...)
				check(t, err)
				defer func() { _, _ = kubectl("", strings.Fields(c.after)...) }()
				check(t, rig.Eventually(func() error { // a new quota refuses all pods until it has counted
					_, err := kubectl(complete(t, "dry", spec(c.fields)), "create", "--dry-run=server", "-f", "-")
					return err
				}))
			}
			p := start(t, "injected-"+c.name, withMetadata(spec(c.fields), `annotations: {jnlp-launcher/wrap: "`+c.wrap+`"}`))
			p.connected()
			for _, sidecar := range c.sidecars {
				log := p.follow(sidecar)
				check(t, log.Await("following the agent"))
				if contains(t, p.exec(sidecar, `"$JNLP_LAUNCHER" cleanup; "$JNLP_LAUNCHER" status`), "connected"); strings.Contains(log.Log(), "not running as PID 1") {
					t.Errorf("docker-init complains:\n%s", log.Log())
				}
			}
			contains(t, p.exec("jnlp", `rm -rf /home/jenkins/agent/* /home/jenkins/agent/.[a-z]*; "$JNLP_LAUNCHER" status; "$JNLP_LAUNCHER" check`), "connected", "may delete itself")
			t.Logf("measured: the pod was gone after %s", p.delete())
			for _, container := range append(c.sidecars, "jnlp") {
				p.exited(container, 143)
			}
		})
	}
}

func TestInjectedLaunchersFindANativeSidecar(t *testing.T) {
	inject(t)
	p := start(t, "injected-native", spec(`initContainers: [{name: native, image: AGENT_IMAGE, restartPolicy: Always, command: [jnlp-launcher, sidecar]}], `+stockPod), badTunnel()...)
	log := p.follow("native")
	p.leftItsCause("HostNotFound")
	check(t, log.Await("following the agent(?s:.*)deleted the pod"))
}

func TestWhatInjectionLeavesAlone(t *testing.T) {
	inject(t)
	for name, template := range map[string]string{
		"opt-out":          strings.Replace(spec(stockPod), "kind: Pod,", `kind: Pod, metadata: {labels: {jnlp-launcher/inject: "false"}},`, 1),
		"Windows":          spec(`nodeSelector: {kubernetes.io/os: windows}, ` + stockPod),
		"Windows by os":    spec(`os: {name: windows}, ` + stockPod),
		"Windows by image": spec(`containers: [{name: jnlp, image: "jenkins/inbound-agent:windowsservercore-1809"}]`),
		"s390x":            spec(`nodeSelector: {kubernetes.io/arch: s390x}, ` + stockPod),
		"no agent":         spec(`containers: [{name: a, image: BUSYBOX, command: [cat]}]`),
		"unknown": spec(`containers: [{name: jnlp, image: my-jenkins/inbound-agent}, {name: a, image: BUSYBOX, command: [cat, file]},
			{name: b, image: BUSYBOX, command: [sh, -c, "echo a | cat"]}, {name: c, image: "docker:29-cli"}, {name: e, image: DIND_IMAGE}, {name: f, image: "docker:5000/team/dind-tools:1"}]`),
	} {
		if admitted := dryRun(t, template); strings.Contains(admitted, "JNLP_LAUNCHER") {
			t.Errorf("%s is injected:\n%s", name, admitted)
		}
	}

	helm(t, "upgrade", "jnlp-launcher", chart(), "--reuse-values", "--set=settings.LAUNCHER_LOG_FORMAT=json,settings.LAUNCHER_SELF_DELETE=always,settings.LAUNCHER_DRAIN_TIMEOUT=1000000")
	template := spec(`containers: [{name: jnlp, image: STOCK_AGENT, env: [{name: LAUNCHER_LOG_FORMAT, value: text}, {name: LAUNCHER_SELF_DELETE, value: never}]},
		{name: a, image: BUSYBOX, command: [cat], env: [{name: LAUNCHER_LOG_FORMAT, value: text}]}]`)
	var once string
	check(t, rig.Eventually(func() error {
		if once = dryRun(t, template); !strings.Contains(once, `"1000000"`) {
			return errors.New("no settings in " + once)
		}
		return nil
	}))
	twice, err := kubectl(once, "create", "--dry-run=server", "-o", "json", "-f", "-")
	check(t, err)
	_, once, _ = strings.Cut(once, `"spec"`)
	if strings.Contains(once, `"json"`) || strings.Contains(once, `"always"`) || !strings.HasSuffix(twice, once) {
		t.Errorf("injected once it is\n%s\nand twice\n%s", once, twice)
	}
}
