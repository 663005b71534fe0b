// Package preflight lets another program run the launcher's checks of what a Jenkins agent needs.
// They take the route that Java will take, change nothing, and open no agent connection.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
)

type (
	// Report has the checks in the order in which Java would meet them. Its method Failure returns the first cause.
	Report = preflight.Report
	// Check is the result of one check: its Name, its Outcome, a Detail or a Cause, and the time that it Took.
	Check = preflight.Check
	// Outcome is how a check ended.
	Outcome = preflight.Outcome
	// Cause says why a check has failed: a Reason as in the launcher's log, a Message, and a Hint.
	Cause = cause.Cause
)

// The outcomes. After Inconclusive only Java can tell.
const (
	Passed       = preflight.Passed
	Failed       = preflight.Failed
	Inconclusive = preflight.Inconclusive
	Skipped      = preflight.Skipped
)

// Run checks an agent once, as the launcher does before it starts Java.
// args are the agent's options, and environ is as os.Environ returns it.
//
// The first check is that of the settings. Secrets are masked in the report.
// Run starts no process. So it reports a REMOTING_OPTS that needs a shell as not valid.
func Run(ctx context.Context, args, environ []string) Report {
	began := time.Now()
	env := config.ParseEnv(environ)
	noShell := func(string) ([]string, error) {
		return nil, errors.New("it has a $ or a backtick, which needs a shell")
	}
	agent := spec.Configure(args, env, env.Get("LAUNCHER_CA_FILE"), noShell)

	detail := fmt.Sprintf("agent %q in %s mode", agent.Name.Value, agent.Mode)
	settings := Check{Name: "settings", Outcome: Passed, Detail: detail, Took: time.Since(began)}
	if invalid := cause.Invalid(agent.Problems...); invalid.Failed() {
		settings = Check{Name: settings.Name, Outcome: Failed, Cause: invalid, Took: settings.Took}
	}
	report := slices.Concat(Report{settings}, preflight.Local(agent), preflight.Network(ctx, agent))
	for i := range report {
		check := &report[i]
		check.Detail = agent.Secrets.String(check.Detail)
		check.Cause.Message = agent.Secrets.String(check.Cause.Message)
		check.Cause.Hint = agent.Secrets.String(check.Cause.Hint)
	}
	return report
}
