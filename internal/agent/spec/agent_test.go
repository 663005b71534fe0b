package spec_test

import (
	"errors"
	"maps"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

const secret = "5ec2e75ec2e75ec2e75ec2e7"

func configure(env config.Env, args ...string) *spec.Agent {
	all := config.Env{"JENKINS_URL": "http://j", "JENKINS_SECRET": secret, "JENKINS_AGENT_NAME": "a", "JENKINS_AGENT_FILE": "none.jar"}
	maps.Copy(all, env)
	return spec.Configure(args, all, "", func(string) ([]string, error) { return nil, errors.ErrUnsupported })
}

// commandLine shows each file in memory as <its content>.
func commandLine(t *testing.T, agent *spec.Agent) string {
	t.Helper()
	command, err := agent.Command()
	if err != nil {
		t.Fatal(err)
	}
	defer command.Close()
	return regexp.MustCompile(`@/proc/\d+/fd/\d+`).ReplaceAllStringFunc(strings.Join(command.Args[2:], " "), func(word string) string {
		content, _ := os.ReadFile(word[1:])
		return "<" + strings.ReplaceAll(string(content), secret, "S") + ">"
	})
}

func TestMerging(t *testing.T) {
	t.Parallel()
	const base = "-secret <S> -name a -url http://j/"
	for _, c := range []struct {
		env        config.Env
		args, want string
		warnings   int
	}{
		{want: base},
		{args: "other b", want: "-url http://j/ -secret <other> -name b"},
		{env: config.Env{"REMOTING_OPTS": "-name b -url http://k"}, args: "-name=c", want: "-secret <S> -url http://k/ -name c"},
		{args: "-url http://k -url http://l/x", want: "-secret <S> -name a -url http://k/ -url http://l/x/"},
		{env: config.Env{"REMOTING_OPTS": "-noReconnectAfter 1d"}, args: "-noreconnect", want: base + " -noReconnect", warnings: 1},
		{env: config.Env{"REMOTING_OPTS": "-noReconnectAfter PT90S"}, want: base + " -noReconnectAfter 90s"},
		{env: config.Env{"JENKINS_WEB_SOCKET": "true", "JENKINS_TUNNEL": "t:1"}, want: base + " -webSocket", warnings: 1},
		{env: config.Env{"JENKINS_WEB_SOCKET": "true"}, args: "-tunnel t:1", want: base + " -tunnel t:1", warnings: 1},
		{env: config.Env{"JENKINS_WEB_SOCKET": "false", "JENKINS_TUNNEL": " t : 1 "}, want: "-secret <S> -name a -tunnel t:1 -url http://j/"},
		{args: "-tunnel :1", want: base + " -tunnel :1"},
		{args: "-tunnel t:", want: base + " -tunnel t:"},
		{args: "-tunnel [::1]:1", want: base + " -tunnel [::1]:1"},
		{args: "-directConnection d:1 -instanceIdentity i", want: "-secret <S> -name a -direct d:1 -instanceIdentity i", warnings: 1},
		{env: config.Env{"JENKINS_PROTOCOLS": "JNLP4-connect"}, want: base, warnings: 1},
		{args: "-future value -flag -new=x", want: base + " -future value -flag -new=x"},
		{args: "-future other b", want: "-url http://j/ -future -secret <other> -name b"},
		{args: "-jnlpCredentials u:p", want: base + " -credentials <u:p>"},
		{env: config.Env{"REMOTING_OPTS": "-webSocket -webSocketHeader 'A=x y' # why\n-webSocketHeader B=\\\"z"}, want: base + ` -webSocket -webSocketHeader <A=x y> -webSocketHeader <B="z>`},
		{args: "-jnlpUrl http://j/a.jnlp", want: "-secret <S> -jnlpUrl http://j/a.jnlp", warnings: 2},
	} {
		agent := configure(c.env, strings.Fields(c.args)...)
		if got := commandLine(t, agent); got != c.want || len(agent.Problems) > 0 || len(agent.Warnings) != c.warnings {
			t.Errorf("%v %s\n got %s\nwant %s\nproblems %v, warnings %q", c.env, c.args, got, c.want, agent.Problems, agent.Warnings)
		}
	}
}

func TestProblemsNameTheirFix(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"JENKINS_URL", "jenkins:8080", `set JENKINS_URL to "http://jenkins:8080"`},
		{"JENKINS_URL", "wss://jenkins/", `set JENKINS_URL to "https://jenkins/"`},
		{"JENKINS_URL", "http://jenkins:99999/", `set JENKINS_URL to a URL such as`},
		{"JENKINS_URL", "me:" + secret + "@jenkins", `set JENKINS_URL to "http://jenkins"`},
		{"JENKINS_TUNNEL", "https://agents:30001/", `set JENKINS_TUNNEL to "agents:30001", with no scheme`},
		{"JENKINS_TUNNEL", "agents", `"agents:50000"`},
		{"JENKINS_TUNNEL", "50000", `set JENKINS_TUNNEL to ":50000"`},
		{"JENKINS_TUNNEL", "[::1]:", `"[::1]:50000"`},
		{"JENKINS_DIRECT_CONNECTION", "d:1", "JENKINS_INSTANCE_IDENTITY is not set"},
		{"JENKINS_SECRET", "@/no/file", `cannot read "@/no/file" (JENKINS_SECRET)`},
		{"REMOTING_OPTS", "-secret '" + secret, "a quote is not closed"},
		{"REMOTING_OPTS", secret, "found 1 word outside any option in REMOTING_OPTS"},
		{"REMOTING_OPTS", "-workDir -webSocket", "-workDir in REMOTING_OPTS has no value"},
		{"REMOTING_OPTS", "-noReconnect -noReconnectAfter 1d", "cannot be used with"},
		{"REMOTING_OPTS", "-webSocketHeader A=b", "needs -webSocket"},
	} {
		agent := configure(config.Env{c[0]: c[1]})
		if got := agent.Secrets.String(cause.Invalid(agent.Problems...).String()); !strings.Contains(got, c[2]) {
			t.Errorf("%s=%s gives\n%s\nwithout %s", c[0], c[1], got, c[2])
		}
	}
}

// No mask is applied here: a problem must be safe as it is written.
func TestProblemsQuoteNoPassword(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"JENKINS_URL", "jenkins:8080/?token=hunter2"},
		{"JENKINS_URL", "ftp://me:hunter2@jenkins/#hunter2"},
		{"JENKINS_URL", "http://jenkins:hunter2"},
		{"JENKINS_TUNNEL", "me:hunter2@agents"},
		{"JENKINS_TUNNEL", "tcp://hunter2@agents:1"},
		{"JENKINS_TUNNEL", "agents?token=hunter2"},
		{"JENKINS_WEB_SOCKET", "hunter2"},
		{"REMOTING_OPTS", "hunter2"},
		{"REMOTING_OPTS", "-noReconnectAfter hunter2"},
		{"REMOTING_OPTS", "-credentials @me:hunter2"},
		{"REMOTING_OPTS", "'/bin/login hunter2'"},
	} {
		agent := configure(config.Env{c[0]: c[1]})
		if got := cause.Invalid(agent.Problems...).String(); !strings.Contains(got, c[0]) || strings.Contains(got, "hunter2") {
			t.Errorf("%s=%s gives\n%s", c[0], c[1], got)
		}
	}
}

func TestChildrenGetNoSecret(t *testing.T) {
	t.Parallel()
	env := config.Env{"JENKINS_SECRET": secret, "COPY": "x" + secret, "REMOTING_OPTS": "-credentials u:p", "KEPT": "yes"}
	for _, agent := range []*spec.Agent{configure(env), spec.Preview(nil, env, "")} {
		if got := strings.Join(agent.Env.Pairs(), " "); strings.Contains(got, secret) || strings.Contains(got, "u:p") || agent.Env["KEPT"] != "yes" {
			t.Errorf("the environment is %s", got)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("-tunnel t:1 -webSocket -x 'a b'", "-url=http://k\x00s\x00n")
	f.Add("-cert x -noReconnectAfter P1DT", "-direct\x00[::1]:1\x00-instanceIdentity i")
	f.Fuzz(func(t *testing.T, opts, args string) {
		if strings.Contains(opts+args, "@") || strings.Contains(opts+args, secret) { // no reading of the machine's files
			t.Skip()
		}
		agent := configure(config.Env{"REMOTING_OPTS": opts}, strings.Split(args, "\x00")...)
		if len(agent.Problems) > 0 {
			return
		}
		command, err := agent.Command()
		if err != nil {
			t.Fatal(err)
		}
		defer command.Close()
		if strings.Contains(strings.Join(command.Args, " "), secret) {
			t.Fatalf("the secret is in %q", command.Args)
		}
		if agent.Mode != spec.Deprecated && (agent.Name.Value == "" || agent.Secret.Value == "" || (agent.Mode == spec.Direct) != (len(agent.URLs) == 0)) {
			t.Fatalf("accepted, but incomplete: %q", command.Args)
		}
	})
}

func FuzzTunnel(f *testing.F) {
	for _, seed := range []string{"h:1", ":1", "h:", "[::1]:1", "tcp://h:1/x", "::1:5", "h:65536"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, tunnel string) {
		if strings.Contains(tunnel, "@") {
			t.Skip()
		}
		agent := configure(config.Env{"JENKINS_TUNNEL": tunnel})
		if len(agent.Problems) > 0 || agent.Address.Source == "" {
			return
		}
		host, port, err := net.SplitHostPort(agent.Address.String())
		if err != nil || host != agent.Address.Host || port != "" && !spec.ValidPort(port) {
			t.Fatalf("%q is accepted as %q: %v", tunnel, agent.Address, err)
		}
	})
}

func TestVersionOrder(t *testing.T) {
	t.Parallel()
	ordered := []spec.Version{"3.27", "4.9", "4.13.3", "3160.vd76b_9ddd10cc", "3176.v207ec082a_8c0", "3355.v388858a_47b_33"}
	for i, a := range ordered {
		for j, b := range ordered {
			if a.Before(b) != (i < j) {
				t.Errorf("%s before %s: %t", a, b, a.Before(b))
			}
		}
		if spec.Version("").Before(a) {
			t.Errorf("an unknown version counts as older than %s", a)
		}
	}
}

// The time for each option must not grow with their number.
func BenchmarkMerge(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			var args []string
			for i := range n {
				args = append(args, []string{"-url=http://h", "-unknown=", "-name="}[i%3]+strconv.Itoa(i))
			}
			for b.Loop() {
				configure(nil, args...)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/option")
		})
	}
}

// These are the values that Java 17 shows with -XshowSettings:properties.
func TestJavaToolOptionsKnowNoBackslash(t *testing.T) {
	t.Parallel()
	got := spec.JavaFrom(config.Env{"JAVA_TOOL_OPTIONS": `-Da=a\b -Db="a\\ b" -Dc=a\|c'x y' -Dd=x\ -De=#`}).Properties()
	if want := map[string]string{"a": `a\b`, "b": `a\\ b`, "c": `a\|cx y`, "d": `x\`, "e": "#"}; !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
