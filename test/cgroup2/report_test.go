//go:build cgroup2

package cgroup2

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func TestAContainerThatIsKilledAsAWhole(t *testing.T) {
	r := rig.NewRootfs(t.TempDir())
	r.Program("runc", "/usr/local/bin/runc")
	r.Copy(rig.Bin("standin"), "/usr/local/bin/standin")
	r.Copy(rig.Bin("agent.jar"), "/usr/share/jenkins/agent.jar")
	r.Do(os.Symlink("standin", r.Dir+"/usr/local/bin/java"), os.Symlink("standin", r.Dir+"/usr/local/bin/compiler"))
	r.Write("/cases/jnlp.json", podContainer("jnlp", `"jnlp-launcher"`))
	r.Write("/cases/maven.json", podContainer("maven", `"jnlp-launcher", "sidecar"`))
	expectLines(t, boot(t, r, "report.sh"), map[string]string{
		"maven's status":        `"stopped"`,
		"maven's last line":     `MemoryNearLimit: container maven is at 9\d% of its 256Mi; the largest process is compiler`,
		"the agent's last line": `ContainerKilled: container maven was killed.*the largest process was compiler`,
	})
}

func TestAnOOMKillInAPodOfOneContainer(t *testing.T) {
	r := rig.NewRootfs(t.TempDir())
	r.Program("runc", "/usr/local/bin/runc")
	r.Write("/cases/maven.json", podContainer("maven", `"jnlp-launcher", "sidecar"`))
	expectLines(t, boot(t, r, "oom.sh"), map[string]string{
		"a smaller pod":             `in container maven, which is below its own limit, so the pod or the node`,
		"a pod with the same limit": `in container maven, whose limit is 256Mi`,
		"the container's own OOMs":  `^0$`,
	})
}

// expectLines checks what the guest has printed after each key.
func expectLines(t *testing.T, console string, patterns map[string]string) {
	t.Helper()
	for key, pattern := range patterns {
		line := printed(t, console, key)
		t.Logf("measured: %s: %s", key, line)
		if !regexp.MustCompile(pattern).MatchString(line) {
			t.Errorf("%s does not match %q:\n%s", key, pattern, console)
		}
	}
}

func podContainer(name, args string) string {
	return fmt.Sprintf(`{"ociVersion": "1.0.2", "root": {"path": "/pod"},
		"process": {"args": [%[2]s], "cwd": "/", "env": ["PATH=/usr/local/bin:/bin", "LAUNCHER_STATE_DIR=/state",
			"JENKINS_URL=http://127.0.0.1:8080/", "JENKINS_AGENT_NAME=agent-1", "JENKINS_SECRET=%[3]s"]},
		"mounts": [
			{"destination": "/proc", "type": "proc", "source": "proc"},
			{"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
			{"destination": "/sys", "type": "sysfs", "source": "sysfs"},
			{"destination": "/sys/fs/cgroup", "type": "cgroup", "source": "cgroup", "options": ["ro"]},
			{"destination": "/state", "source": "/run/state", "options": ["bind"]},
			{"destination": "/dev/termination-log", "options": ["bind"],
				"source": "/run/pods/11111111-2222-4333-8444-555555555555/containers/%[1]s/log"}],
		"linux": {"cgroupsPath": "/kubepods/%[1]s", "resources": {"memory": {"limit": 268435456}},
			"namespaces": [{"type": "pid"}, {"type": "mount"}, {"type": "cgroup"}]}}`, name, args, standin.Secret)
}
