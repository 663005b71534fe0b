package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// marked has the form of an agent's secret. No other setting of the test holds it, so the launcher must recognise it.
const marked = "5ec2e7a1b3c4d5e6f708192a3b4c5d6e7f8091a2b3c4d5e6f708192a3b4c5d6e"

// placements are the places where people put a secret within a value.
var placements = []string{
	"%s", `"%s"`, " %s\r\n", "@%s", "/run/secrets/%s", "-secret %s", "-secret=%s", "-Dtoken=%s", "%s agent-1",
	"http://admin:%s@jenkins:8080/", "http://jenkins:8080/?token=%s", "tcp://%s@localhost:1",
}

func secretHolders() []string {
	holders := strings.Fields(`JENKINS_URL JENKINS_SECRET JENKINS_SECRET_FILE JENKINS_AGENT_NAME JENKINS_NAME JENKINS_TUNNEL
		JENKINS_WEB_SOCKET JENKINS_AGENT_WORKDIR JENKINS_DIRECT_CONNECTION JENKINS_PROTOCOLS JENKINS_INSTANCE_IDENTITY
		JENKINS_AGENT_FILE JENKINS_JAVA_BIN JENKINS_JAVA_OPTS JAVA_OPTS JAVA_HOME JAVA_TOOL_OPTIONS REMOTING_OPTS
		DOCKER_HOST DOCKER_CONTEXT KUBECONFIG http_proxy arguments`)
	for _, variable := range config.Variables() {
		holders = append(holders, variable.Name)
	}
	return holders
}

// A marked secret goes into each setting. It must not be in the log, the termination message, an Event or a state file.
// The quick sample tries the bare secret and one seeded placement for each variable. The full test tries all placements.
func TestNoSettingShowsASecret(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	p.check(p.controller.Set("name", "-"))
	random := rand.New(rand.NewPCG(1, 0))
	commands := [][]string{{"check"}, {"check", "--json"}, {"cleanup"}, {"sidecar", "0"}, {"status"}}
	runs := 0
	for _, holder := range secretHolders() {
		tried := placements
		if size(0, 1) == 0 && holder != "arguments" {
			tried = []string{placements[0], placements[1+random.IntN(len(placements)-1)]}
		}
		for _, placement := range tried {
			value := fmt.Sprintf(placement, marked)
			p.expectNoSecret(holder, value, nil)
			p.expectNoSecret(holder, value, commands[random.IntN(len(commands))])
			runs += 2
		}
	}
	t.Logf("measured: %d runs", runs)
}

// expectNoSecret runs a command to its end. The controller refuses every agent, so that comes soon.
func (p *pod) expectNoSecret(holder, value string, command []string) {
	p.Helper()
	dir := p.TempDir()
	env := slices.Concat(p.env, []string{
		"LAUNCHER_STATE_DIR=" + dir + "/state", "LAUNCHER_TERMINATION_LOG=" + dir + "/termination", "LAUNCHER_LOG_LEVEL=debug",
		"LAUNCHER_CONNECT_TIMEOUT=1ms", "LAUNCHER_OUTAGE_TIMEOUT=1ms", "LAUNCHER_START_TIMEOUT=500ms", "LAUNCHER_CLEANUP_COMMAND=env",
	})
	args := append([]string{"jnlp-launcher"}, command...)
	switch holder {
	case "arguments":
		args = append(args, strings.Fields(value)...)
	case "JENKINS_SECRET_FILE":
		env = append(env, "JENKINS_SECRET=")
	}
	cmd := rig.Container(append(env, holder+"="+value), args...)
	if holder == "arguments" {
		cmd.Env = env
	}
	cmd.Dir = dir
	process, err := rig.Start(cmd)
	p.check(err)
	_, err = process.Exit()
	p.check(err)

	outputs := map[string]string{"the log": process.Log(), "the requests to the API server": p.api.Requests()}
	paths, _ := filepath.Glob(dir + "/state/*/*")
	for _, path := range append(paths, dir+"/termination") {
		content, _ := os.ReadFile(path)
		outputs[path] = string(content)
	}
	for where, text := range outputs {
		if strings.Contains(text, marked[:12]) || strings.Contains(text, marked[len(marked)-12:]) {
			p.Fatalf("with %s=%q, %v shows the secret in %s:\n%s", holder, value, args[:1+len(command)], where, text)
		}
	}
}
