//go:build e2e

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// example returns a shipped pod template, with nothing but its images replaced.
func example(t *testing.T, name string) string {
	t.Helper()
	template, err := os.ReadFile(rig.Root("examples/" + name + ".yaml"))
	check(t, err)
	return regexp.MustCompile(`image: \S+`).ReplaceAllStringFunc(string(template), func(line string) string {
		for word, image := range map[string]string{"launcher-agent": agentImage, "launcher-injector": injectorImage, "launcher-dind": dindImage, "inbound-agent": stockImage} {
			if strings.Contains(line, word) {
				return "image: " + image
			}
		}
		return "image: localhost/busybox:test"
	})
}

// Each example connects and stops cleanly, and with a bad tunnel deletes itself.
func TestExamples(t *testing.T) {
	for name, other := range map[string]string{"minimal": "", "restricted": "", "injected": "maven", "kind": "dind"} {
		t.Run(name, func(t *testing.T) {
			if other != "" {
				needNode(t)
			}
			if name == "restricted" {
				_, err := kubectl("", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
				check(t, err)
				defer func() { _, _ = kubectl("", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce-") }()
			}
			failing, p := start(t, name+"-failing", example(t, name), badTunnel()...), start(t, name, example(t, name))
			log := p.connected()
			_, err := kubectl("", "wait", "--for=condition=Ready", "pod/"+p.name)
			check(t, err)
			if name == "kind" {
				buildWithKind(p)
			}
			p.delete()
			p.exited("jnlp", 143)
			if other != "" {
				p.exited(other, 143)
			}
			if strings.Contains(log.Log(), "jnlp-launcher WARN") || onNode() && strings.Contains(log.Log(), "start-up archive") {
				t.Errorf("a healthy pod complains:\n%s", log.Log())
			}
			failing.leftItsCause("HostNotFound")
			failing.exited("jnlp", 69)
		})
	}
}

// buildWithKind does what the example's Jenkinsfile does.
func buildWithKind(p *pod) {
	p.standInNodes(1)
	out := p.exec("jnlp", "test ! -e /var/run/secrets/kubernetes.io; jnlp-launcher check; jnlp-launcher cleanup")
	contains(p, out, "docker.sock is this pod's", "removed 1 kind cluster")
	contains(p, p.exec("dind", "kind get clusters"), "No kind clusters found")
}

// The init container and the command are those that the plugin's agentInjection adds.
func TestAgentInjection(t *testing.T) {
	needNode(t)
	p := start(t, "injection", spec(`volumes: [{name: jenkins-agent, emptyDir: {}}],
		initContainers: [{name: set-up-jenkins-agent, image: AGENT_IMAGE, volumeMounts: [{name: jenkins-agent, mountPath: /jenkins-agent}],
			command: [/bin/sh, -c, "cp $(command -v jenkins-agent) /jenkins-agent/jenkins-agent;cp -R /usr/share/jenkins/. /jenkins-agent"]}],
		containers: [{name: jnlp, image: "`+stockImage+`", command: [/jenkins-agent/jenkins-agent], workingDir: /home/jenkins/agent,
			volumeMounts: [{name: jenkins-agent, mountPath: /jenkins-agent, readOnly: true}]}]`),
		"JENKINS_AGENT_FILE=/jenkins-agent/agent.jar")
	p.connected()
	p.delete()
	p.exited("jnlp", 143)
}

func TestTheMeshExampleWaitsForItsProxy(t *testing.T) {
	needNode(t)
	p := start(t, "mesh", example(t, "mesh"))
	log := p.follow("jnlp")
	check(t, log.Await("waiting: http://localhost:15021/healthz/ready is not ready: .*refused"))
	p.exec("jnlp", "standin listen 127.0.0.1:15021 >/dev/null 2>&1 &")
	check(t, log.Await("is connected"))
}
