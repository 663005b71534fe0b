package spec_test

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
)

func TestJavaProgramShowsNoOtherArgument(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"-Xmx1g -cp a.jar:b.jar worker.org.gradle.GradleWorkerMain Hunter2": "GradleWorkerMain",
		"-Dpassword=Hunter2 -jar /opt/app/tool.jar Hunter2":                 "tool.jar",
		"--add-opens java.base/java.lang=ALL-UNNAMED Main":                  "Main",
		"@options org.example.Main":                                         "Main",
		"@options Hunter2":                                                  "",
		"-m app/org.example.Main Hunter2":                                   "",
		"-version":                                                          "",
	} {
		if got := spec.JavaProgram(strings.Fields(args)); got != want {
			t.Errorf("java %s is named %q, not %q", args, got, want)
		}
	}
}

func TestRunsAgent(t *testing.T) {
	t.Parallel()
	const jar = "-jar /usr/share/jenkins/agent.jar"
	for args, want := range map[string]bool{
		jar + " -url http://j -secret s -name n":              true,
		jar + " -jnlpUrl=http://j/a.jnlp":                     true,
		jar + " @options":                                     true,
		`-Da="b c" -Xmx1g ` + jar + " -name n":                true,
		"b -cp r.jar hudson.remoting.jnlp.Main -url http://j": true,
		jar:                                     false,
		jar + " --help":                         false,
		jar + " -url http://j --version":        false,
		jar + " -noReconnectAfter 1d":           false,
		"--dry-run " + jar + " -url http://j":   false,
		"-cp w.jar Wrapper " + jar + " -name n": false,
		"Tool.java -url http://j":               false,
		"-jar jenkins-cli.jar -url http://j":    false,
	} {
		if got := spec.RunsAgent(strings.Fields(args), nil, false); got != want {
			t.Errorf("java %s runs the agent: %t", args, got)
		}
	}
	if !spec.RunsAgent(strings.Fields(jar), nil, true) {
		t.Error("an agent that has no settings at all must get a cause")
	}
}
