package hooks_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// A process has one reaper.
var reaper = sync.OnceValue(signals.New)

// newRunner returns a runner for some scripts, which are both its start hooks and its cleanup hooks.
// It also returns a function that gives the log.
func newRunner(t *testing.T, hookTimeout string, scripts map[string]string) (hooks.Runner, func() string) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(dir+"/"+name, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	settings, _ := config.Load(config.Env{"LAUNCHER_HOOKS_DIR": dir, "LAUNCHER_START_HOOKS_DIR": dir, "LAUNCHER_HOOK_TIMEOUT": hookTimeout})
	var output bytes.Buffer
	log := logging.New(io.Discard, &output, settings.LogFormat, settings.LogLevel)
	log.Hide(redact.New("hunter2hunter2"))
	runner := hooks.Runner{Init: reaper(), Log: log, Settings: &settings, Env: config.Env{"PATH": os.Getenv("PATH")}}
	return runner, func() string {
		log.Stderr.Flush(time.Minute)
		return output.String()
	}
}

func expectLog(t *testing.T, log, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(log) {
		t.Errorf("no %q in:\n%s", pattern, log)
	}
}

func TestAFailureDoesNotStopTheRest(t *testing.T) {
	t.Parallel()
	runner, log := newRunner(t, "1h", map[string]string{
		"1.sh": "echo $CLEANUP_REASON $CLEANUP_SECONDS; exit 3",
		"2":    "#!/no/such/python",
		"3.sh": "\ufeffecho saved on Windows, with hunter2hunter2\r\ntrue\r\n",
	})
	failures := runner.Run(t.Context(), "BadSecret")
	if len(failures) != 2 {
		t.Errorf("%d hooks have failed", len(failures))
	}
	expectLog(t, strings.Join(failures, "|"), `^hook 1.sh: failed with status 3 [^|]*\|hook 2: failed: it needs [^|]*$`)
	expectLog(t, log(), `1.sh: BadSecret 3\d\d\d\n.*status 3.*needs /no/such/python.*3.sh: saved on Windows, with \[redacted\]\n.*3.sh: done`)
}

func TestTheTwoTimeouts(t *testing.T) {
	t.Parallel()
	scripts := map[string]string{"1.sh": "sleep 1000", "2.sh": "sleep 1000"}
	runner, log := newRunner(t, "10ms", scripts)
	runner.Run(t.Context(), "Finished")
	expectLog(t, log(), `1.sh: timed out.*LAUNCHER_HOOK_TIMEOUT.*2.sh: timed out`)

	runner, log = newRunner(t, "1h", scripts)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	runner.Run(ctx, "Finished")
	expectLog(t, log(), `1.sh: .*LAUNCHER_SHUTDOWN_TIMEOUT.*2.sh: skipped`)
}

func TestTheFirstStartHookThatFailsIsTheCause(t *testing.T) {
	t.Parallel()
	runner, log := newRunner(t, "1ms", map[string]string{"1.sh": "sleep 0.01", "2.sh": "echo no license; echo; exit 3", "3.sh": "echo too far"})
	c := runner.RunStart(t.Context(), func(cause.Cause) {})
	const want = "the start hook 2.sh has failed with status 3; its last line: no license"
	if c.Reason != cause.StartHookFailed || c.Message != want || strings.Contains(log(), "too far") {
		t.Errorf("the cause is %+v, and the log:\n%s", c, log())
	}
}
