package archive

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

func TestOnlyAMatchingArchiveIsUsed(t *testing.T) {
	t.Parallel()
	for changed, want := range map[string]string{
		"":                     "",
		"agent.jar":            "the jar has changed",
		"agent.jar.jsa":        "the archive has changed",
		"agent.jar.jsa.stamp":  "Java has changed",
		"release":              "Java has changed",
		"-Xshare:off":          "Java's options",
		"-XX:AOTCache=own.aot": "Java's options",
	} {
		dir := t.TempDir()
		write := func(name, content string) {
			t.Helper()
			// The same size and time, so that only the content tells.
			if os.MkdirAll(dir+"/bin", 0o700) != nil || os.WriteFile(dir+"/"+name, []byte(content), 0o700) != nil || os.Chtimes(dir+"/"+name, time.Time{}, time.Unix(1e9, 0)) != nil {
				t.Fatal("cannot write", name)
			}
		}
		env := config.Env{"JAVA_HOME": dir, "JENKINS_AGENT_FILE": dir + "/agent.jar"}
		for _, name := range []string{"bin/java", "release", "agent.jar", "agent.jar.jsa"} {
			write(name, "old")
		}
		if err := writeStamp(spec.JavaFrom(env)); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(changed, "-") {
			env["JAVA_OPTS"] = changed
		} else if changed != "" {
			write(changed, "new")
		}
		if options, why := Options(spec.JavaFrom(env)); !strings.HasPrefix(why, want) || (len(options) == 1) != (want == "") {
			t.Errorf("after a change of %q: options %q, because %q", changed, options, why)
		}
	}
}

func TestMergeLists(t *testing.T) {
	t.Parallel()
	got := mergeLists("a/A id: 0\n@lambda-proxy a/A run\nb/B id: 1 super: 0 source: x.jar\na/A id: 5\nc/C\n")
	if want := "a/A\n@lambda-proxy a/A run\nc/C\n"; got != want {
		t.Errorf("got %q", got)
	}
}
