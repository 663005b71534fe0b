package check

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
)

func TestTheFirstFailureDecides(t *testing.T) {
	t.Parallel()
	r := newResult(preflight.Report{
		warn("hooks", "none", ""),
		{Name: "DNS", Outcome: preflight.Failed, Cause: cause.Cause{Reason: cause.HostNotFound, Message: "hunter2\x1b", Hint: "fix it"}},
		{Name: "jar", Outcome: preflight.Failed, Cause: cause.Cause{Reason: cause.InvalidConfig}},
	}, redact.New("hunter2"))
	if table := r.Table(false); r.OK || r.ExitCode != 69 || !strings.Contains(table, "HostNotFound: [redacted]\\x1b\n") || !strings.Contains(table, "hint: fix it") {
		t.Errorf("%+v\n%s", r, table)
	}
}
