package explain_test

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

func TestFaults(t *testing.T) {
	t.Parallel()
	agent := spec.Configure(nil, config.Env{"JENKINS_URL": "https://j/", "JENKINS_TUNNEL": ":7", "JENKINS_SECRET": "hunter2hunter2", "JENKINS_NAME": "a"}, "", nil)
	for _, c := range []struct {
		fault  agentlog.Fault
		want   string
		outage bool
	}{
		{agentlog.Fault{Kind: agentlog.Status, Code: 503}, "ControllerUnavailable: https://j/tcpSlaveAgentListener/ (JENKINS_URL) answers 503", true},
		{agentlog.Fault{Kind: agentlog.ConnectionRefused, Quote: "no"}, "cannot connect to j:443 (JENKINS_URL): no", true},
		{agentlog.Fault{Kind: agentlog.ConnectionRefused, AtPort: true, Host: "h", Port: "7"}, "cannot connect to h:7 (JENKINS_TUNNEL)", false},
		{agentlog.Fault{Kind: agentlog.WrongProtocol, AtPort: true, Answer: "HTTP/"}, "answers HTTP, not the agent protocol", false},
		{agentlog.Fault{Kind: agentlog.JavaTooOld, NeededJava: 21, OwnJava: 17}, "needs Java 21, and the agent runs on Java 17", false},
		{agentlog.Fault{Kind: agentlog.NotTLS}, `set JENKINS_URL to "http://j/"`, false},
		{agentlog.Fault{Kind: agentlog.Usage, Quote: strings.Repeat("x", 290) + "hunter2hunter2"}, "x[redacted]", false},
	} {
		if got := explain.Fault(agent, c.fault); !strings.Contains(got.String(), c.want) || got.Outage != c.outage {
			t.Errorf("%+v gives %q (outage: %t), want %q", c.fault, got, got.Outage, c.want)
		}
	}
}
