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
