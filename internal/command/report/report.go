// Package report prints the pod's report, as far as it has come.
package report

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
)

// Read makes the report from the records in a state directory.
func Read(stateDir string) report.Report {
	var records []record.Record
	for _, peer := range state.At(stateDir).Peers() {
		records = append(records, peer.Record)
	}
	return report.Of(records)
}

// JSON returns the report as one line.
func JSON(r report.Report) string {
	line, _ := json.Marshal(r) // its numbers come from JSON, so each is valid
	return string(line) + "\n"
}

// Text returns the report for a build's console.
func Text(r report.Report) string {
	if len(r.Containers) == 0 && len(r.Incidents) == 0 {
		return "No figures: no launcher runs in this pod, or it keeps its state in another LAUNCHER_STATE_DIR.\n"
	}
	var text strings.Builder
	text.WriteString("Containers:\n")
	for _, container := range r.Containers {
		fmt.Fprintf(&text, "  %s\n", container)
	}
	if len(r.Incidents) == 0 {
		return text.String() + "No incidents.\n"
	}
	text.WriteString("Incidents:\n")
	for _, incident := range r.Incidents {
		fmt.Fprintf(&text, "  %s: %s\n", incident.Kind, incident.Message)
		if hint := report.Hint(incident.Kind); hint != "" {
			fmt.Fprintf(&text, "    hint: %s\n", hint)
		}
	}
	return text.String()
}
