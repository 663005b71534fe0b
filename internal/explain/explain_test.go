package explain_test

import (
	"maps"
	"strings"
	"syscall"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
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

func configured(env config.Env) *spec.Agent {
	all := config.Env{"JENKINS_URL": "http://j:8080/", "JENKINS_SECRET": "secret", "JENKINS_NAME": "a"}
	maps.Copy(all, env)
	return spec.Configure(nil, all, "", nil)
}

// Whatever the agent logs, its user gets a reason, a message and something to do.
func TestEachFaultHasAHint(t *testing.T) {
	t.Parallel()
	for _, env := range []config.Env{
		{},
		{"JENKINS_WEB_SOCKET": "true"},
		{"JENKINS_DIRECT_CONNECTION": "j:50000", "JENKINS_INSTANCE_IDENTITY": "key"},
		{"JAVA_OPTS": "-Dhttp.proxyHost=proxy -Dhttp.proxyPort=3128"},
	} {
		agent := configured(env)
		for kind := agentlog.Unexplained; kind <= agentlog.SecretUnreadable; kind++ {
			c := explain.Fault(agent, agentlog.Fault{Kind: kind, Quote: "words", Code: 404})
			if !c.Failed() || c.Message == "" || c.Hint == "" || strings.Contains(c.String(), "%!") {
				t.Errorf("with %v, fault %d gives %+v", env, kind, c)
			}
		}
	}
}

func TestHints(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		env   config.Env
		fault agentlog.Fault
		want  string
	}{
		{config.Env{"JENKINS_URL": "http://localhost/"}, agentlog.Fault{Kind: agentlog.ConnectionRefused}, "localhost is this pod itself"},
		{nil, agentlog.Fault{Kind: agentlog.Status, Code: 404}, `turn on "TCP port for inbound agents"`},
		{nil, agentlog.Fault{Kind: agentlog.ProxyRefused, Code: 407}, "-proxyCredentials"},
		{config.Env{"JAVA_OPTS": "-Xmx1g -noCertificateCheck"}, agentlog.Fault{Kind: agentlog.BadJVMOption}, "belongs in REMOTING_OPTS, not in JAVA_OPTS"},
		{nil, agentlog.Fault{Kind: agentlog.Usage, Quote: `"-Xmx1g" is not a valid option`}, "belongs in JAVA_OPTS"},
		{nil, agentlog.Fault{Kind: agentlog.NoThreads}, "PID limit"},
		{config.Env{"http_proxy": "http://proxy:3128"}, agentlog.Fault{Kind: agentlog.TimedOut}, `add "j" to no_proxy`},
		{
			config.Env{"JAVA_OPTS": "-Da=b", "JAVA_TOOL_OPTIONS": "-Xmx1x"},
			agentlog.Fault{Kind: agentlog.BadJVMOption, Quote: "Invalid maximum heap size"}, "correct JAVA_TOOL_OPTIONS",
		},
	} {
		if got := explain.Fault(configured(c.env), c.fault); !strings.Contains(got.Hint, c.want) {
			t.Errorf("%v and %+v give the hint %q, want %q", c.env, c.fault, got.Hint, c.want)
		}
	}
}

func TestWebSocketAnswers(t *testing.T) {
	t.Parallel()
	agent := configured(config.Env{"JENKINS_WEB_SOCKET": "true"})
	target := explain.WebTarget(agent.URLs[0], route.Proxy{})
	for _, c := range []struct {
		code         int
		body         string
		secretWorked bool
		want         cause.Reason
	}{
		{400, "no such agent", false, cause.UnknownAgent},
		{403, "", false, cause.BadSecret},
		{403, "", true, cause.UnexpectedResponse},
		{500, "a is already connected", true, cause.AlreadyConnected},
		{503, "", true, cause.ControllerUnavailable},
		{400, "only WS connections accepted here", false, cause.WebSocketBlocked},
	} {
		answer := explain.Answer{Page: explain.WebSocketPage, Code: c.code}
		if got := explain.WebSocketAnswer(agent, target, answer, c.body, c.secretWorked); got.Reason != c.want {
			t.Errorf("%+v gives %s", c, got.Reason)
		}
	}
}

func TestCrash(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]cause.Cause{
		"exited with status 3":      explain.Crash(3, 0, cgroup.Memory{}),
		"killed by SIGSEGV":         explain.Crash(139, syscall.SIGSEGV, cgroup.Memory{}),
		"memory limit is 512Mi":     explain.Crash(137, syscall.SIGKILL, cgroup.Memory{Limit: 512 << 20, OOMKills: 1}),
		"if no build step did that": explain.Crash(137, syscall.SIGKILL, cgroup.Memory{Limit: 512 << 20}),
	} {
		if !strings.Contains(c.String(), want) || c.ExitCode() != c.Status {
			t.Errorf("no %q in %+v", want, c)
		}
	}
}
