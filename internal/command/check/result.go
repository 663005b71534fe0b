package check

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Result is what check prints. Its JSON form is part of the interface.
type Result struct {
	OK       bool  `json:"ok"`
	ExitCode int   `json:"exitCode"`
	Checks   []row `json:"checks"`
}

type row struct {
	Name         string            `json:"name"`
	Outcome      preflight.Outcome `json:"outcome"`
	Reason       cause.Reason      `json:"reason"`
	Message      string            `json:"message"`
	Hint         string            `json:"hint"`
	Milliseconds float64           `json:"milliseconds"`
}

func newResult(report preflight.Report, secrets redact.Secrets) Result {
	r := Result{OK: !report.Failure().Failed(), ExitCode: report.Failure().ExitCode()}
	for _, check := range report {
		r.Checks = append(r.Checks, row{
			Name: check.Name, Outcome: check.Outcome, Reason: check.Cause.Reason,
			Message:      text.Line(secrets.String(check.Detail+check.Cause.Message), cause.MessageLimit),
			Hint:         text.Line(secrets.String(check.Cause.Hint), cause.HintLimit),
			Milliseconds: float64(check.Took.Microseconds()) / 1000,
		})
	}
	return r
}

// JSON returns one object.
func (r Result) JSON() string {
	encoded, _ := json.MarshalIndent(r, "", "  ") // strings and finite numbers always encode
	return string(encoded) + "\n"
}

// Table returns a line for each check, and one for each hint.
func (r Result) Table(colour bool) string {
	var table strings.Builder
	for _, row := range r.Checks {
		outcome := fmt.Sprintf("%-12s", row.Outcome)
		if colour {
			outcome = "\x1b[" + colourOf(row.Outcome) + "m" + outcome + "\x1b[0m"
		}
		if row.Reason != "" {
			row.Message = string(row.Reason) + ": " + row.Message
		}
		fmt.Fprintf(&table, "%-14s  %s %5.0f ms  %s\n", row.Name, outcome, row.Milliseconds, row.Message)
		if row.Hint != "" {
			fmt.Fprintf(&table, "%39shint: %s\n", "", row.Hint)
		}
	}
	return table.String()
}

func colourOf(outcome preflight.Outcome) string {
	const red, green, yellow, faint = "31", "32", "33", "2"
	switch outcome {
	case preflight.Passed:
		return green
	case preflight.Failed:
		return red
	case preflight.Skipped:
		return faint
	default:
		return yellow
	}
}
