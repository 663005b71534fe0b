package cause_test

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
)

func TestExitCodes(t *testing.T) {
	t.Parallel()
	for c, want := range map[cause.Cause]int{
		{Reason: cause.Finished}: 0, cause.Signalled(cause.SIGINT): 130, {Reason: cause.AgentCrashed}: 1, {Reason: cause.AgentCrashed, Status: 137}: 137,
		{Reason: cause.WorkDirUnusable}: 78, {Reason: cause.BadSecret}: 77, {Reason: cause.AlreadyConnected}: 69,
	} {
		if got := c.ExitCode(); got != want || c.Failed() != (want != 0 && want != 130) {
			t.Errorf("%s exits with %d, want %d", c.Reason, got, want)
		}
	}
}

func TestProblemsMakeTwoPlainLines(t *testing.T) {
	t.Parallel()
	got := cause.Invalid(cause.Problem{What: "a\nb", Fix: "x"}, cause.Problem{What: "c", Fix: "y"}).String()
	if want := "InvalidConfig: a\\nb; c\nhint: x; y"; got != want || cause.Invalid().Failed() {
		t.Errorf("got %q", got)
	}
}

func TestTheHintSurvivesInAPodOfTen(t *testing.T) {
	t.Parallel()
	hint := strings.Repeat("h", 700)
	got := cause.Cause{Reason: cause.ControllerUnavailable, Message: strings.Repeat("m", 5000), Hint: hint}.TerminationMessage()
	if !strings.HasSuffix(got, "m...\nhint: "+hint+"\n") || len(got) > 12<<10/11 {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}
