package preflight_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

func ExampleRun() {
	// This server stands in for a controller that is still starting.
	controller := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer controller.Close()

	report := preflight.Run(context.Background(), nil, []string{
		"JENKINS_URL=" + controller.URL,
		"JENKINS_AGENT_NAME=agent-1",
		"JENKINS_SECRET=not-sent-by-any-check",
		"JENKINS_JAVA_BIN=/no/such/java",
		"JENKINS_AGENT_FILE=/no/such/agent.jar",
	})
	for _, check := range report {
		if check.Outcome == preflight.Failed {
			fmt.Println(check.Name, check.Cause.Reason)
		}
	}
	// Output:
	// Java InvalidConfig
	// jar InvalidConfig
	// discovery ControllerUnavailable
}
