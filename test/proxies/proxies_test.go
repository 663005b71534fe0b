// Package proxies puts a real nginx and a real tinyproxy in the agent's way.
// With AGENT_JAR, the real agent must agree with preflight on every route.
package proxies

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(false, m.Run))
}

// The controller is reached directly as "jenkins", and only through a proxy as
// "far.test". nginx has TLS on 443 and 444, and passes upgrades on the first
// only. Of the proxies, 3128 is open, 3129 wants a password, 3130 allows CONNECT
// only to 443, and 3131 is down.
const (
	ws       = "JENKINS_WEB_SOCKET=true"
	far      = "JENKINS_URL=http://far.test:8080/"
	nginx    = "JENKINS_URL=https://jenkins/ci/"
	farNginx = "JENKINS_URL=https://far.test/ci/"
	ca       = "LAUNCHER_CA_FILE=bundle.pem"
	open     = "-Dhttp.proxyHost=proxy -Dhttp.proxyPort=3128"
	openTLS  = "-Dhttps.proxyHost=proxy -Dhttps.proxyPort=3128"
	password = "REMOTING_OPTS=-proxyCredentials me:letmein1234"
	down     = "-Dhttp.proxyHost=proxy -Dhttp.proxyPort=3131"

	ok, unsure = "ok", "inconclusive"
)

type route struct {
	name string
	// preflight is ok, inconclusive or a reason. agent is ok or a reason.
	preflight, agent string
	env              []string
}

func routes() []route {
	r := func(name, preflight, agent string, env ...string) route { return route{name, preflight, agent, env} }
	return []route{
		r("nginx", ok, ok, nginx, ca),
		r("nginx, WebSocket", ok, ok, nginx, ca, ws),
		r("nginx, -cert", ok, ok, nginx, "REMOTING_OPTS=-cert @bundle.pem"),
		r("nginx, unchecked", ok, ok, nginx, ws, "REMOTING_OPTS=-noCertificateCheck"),
		r("nginx, untrusted", unsure, "UntrustedCertificate", nginx),
		r("nginx, another CA", unsure, "UntrustedCertificate", nginx, ws, "LAUNCHER_CA_FILE=other.pem"),
		r("nginx, another name", unsure, "UntrustedCertificate", "JENKINS_URL=https://jenkins-agent/ci/", ca),
		r("nginx, no context path", "ListenerNotFound", "ListenerNotFound", "JENKINS_URL=https://jenkins/", ca),
		r("nginx, plain HTTP", "UnexpectedResponse", "UnexpectedResponse", "JENKINS_URL=http://jenkins:443/ci/"),
		r("nginx, redirect to TLS", "UnexpectedResponse", "UnexpectedResponse", "JENKINS_URL=http://jenkins/ci/", ca),
		r("nginx, as the tunnel", "UnexpectedResponse", "UnexpectedResponse", "JENKINS_TUNNEL=jenkins:80"),
		r("nginx, no backend", "ControllerUnavailable", "ControllerUnavailable", "JENKINS_URL=https://jenkins/gone/", ca),
		r("nginx, no password", "UnexpectedResponse", "UnexpectedResponse", "JENKINS_URL=https://jenkins/locked/", ca),
		r("nginx, -credentials", ok, ok, "JENKINS_URL=https://jenkins/locked/", ca, "REMOTING_OPTS=-credentials me:letmein1234"),
		// Preflight cannot try an upgrade, which would be a real connection.
		r("nginx, no upgrade", ok, "WebSocketBlocked", "JENKINS_URL=https://jenkins:444/ci/", ca, ws),
		r("nginx, unknown name", ok, "UnknownAgent", nginx, ca, ws, "JENKINS_AGENT_NAME=gone"),

		r("no proxy", "HostNotFound", "HostNotFound", far),
		r("http_proxy", ok, ok, far, "http_proxy=http://proxy:3128"),
		r("HTTP_PROXY", "HostNotFound", "HostNotFound", far, "HTTP_PROXY=http://proxy:3128"),
		r("http_proxy, WebSocket", "HostNotFound", "HostNotFound", far, ws, "http_proxy=http://proxy:3128"),
		r("https_proxy", "HostNotFound", "HostNotFound", farNginx, ca, "https_proxy=http://proxy:3128", "http_proxy=http://proxy:3128"),
		r("http_proxy for the port of an https URL", ok, ok, nginx, ca, "JENKINS_TUNNEL=far.test:50000", "http_proxy=http://proxy:3128"),
		r("no_proxy by suffix", ok, ok, "http_proxy=http://proxy:3131", "no_proxy=x,kins"),
		r("no_proxy=*", "Unreachable", "Unreachable", "http_proxy=http://proxy:3131", "no_proxy=*"),
		r("CONNECT refused", "Unreachable", "Unreachable", far, "http_proxy=http://proxy:3130"),

		// The stand-in for the agent knows none of these.
		r("Java: JAVA_OPTS", ok, ok, far, "JAVA_OPTS="+open),
		r("Java: JAVA_TOOL_OPTIONS, WebSocket", ok, ok, far, ws, "JAVA_TOOL_OPTIONS="+open),
		r("Java: JDK_JAVA_OPTIONS, TLS", ok, ok, farNginx, ca, "JDK_JAVA_OPTIONS="+open+" "+openTLS),
		r("Java: TLS, WebSocket", ok, ok, farNginx, ca, ws, "JAVA_OPTS="+openTLS),
		r("Java: TLS, no proxy for the port", "HostNotFound", "Unreachable", farNginx, ca, "JAVA_OPTS="+openTLS),
		r("Java: nonProxyHosts", ok, ok, "JAVA_OPTS="+down+" -Dhttp.nonProxyHosts=jenk*"),
		r("Java: no_proxy beside a property", "Unreachable", "Unreachable", "JAVA_OPTS="+down, "no_proxy=jenkins"),
		r("Java: no proxy password", "UnexpectedResponse", "UnexpectedResponse", far, "http_proxy=http://me:letmein1234@proxy:3129"),
		r("Java: -proxyCredentials", unsure, "Unreachable", far, "http_proxy=http://proxy:3129", password),
		r("Java: -proxyCredentials, as the hint says", unsure, ok, far, "http_proxy=http://proxy:3129", password, "JAVA_OPTS=-Djdk.http.auth.tunneling.disabledSchemes="),
		r("Java: -proxyCredentials, tunnel", ok, ok, "JENKINS_TUNNEL=far.test:50000", "no_proxy=jenkins", "http_proxy=http://proxy:3129", password),
		r("Java: its own hosts file", unsure, ok, far, "JAVA_OPTS=-Djdk.net.hosts.file=hosts"),
	}
}

func TestRoutes(t *testing.T) {
	for _, tool := range []string{"nginx", "tinyproxy"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "" {
			t.Skip(tool, "is not installed")
		}
	}
	if rig.AgentJar() != "" {
		check(t, rig.BuildRemoting())
	}
	if !rig.Sandbox(t) {
		return
	}
	dir := t.TempDir()
	t.Chdir(dir)
	serve(t, dir)
	env, agents := rig.Env(dir), 0
	if rig.AgentJar() != "" {
		env = append(env, rig.RealEnv()...)
	}
	for _, r := range routes() {
		env := slices.Concat(env, r.env)
		if got, output := preflight(t, env); got != r.preflight {
			t.Errorf("%s: preflight gives %s, want %s\n%s", r.name, got, r.preflight, output)
		}
		if rig.AgentJar() != "" || !strings.HasPrefix(r.name, "Java: ") {
			agents++
			if got, log := agent(t, env); got != r.agent {
				t.Errorf("%s: the agent gives %s, want %s\n%s", r.name, got, r.agent, log)
			}
		}
	}
	t.Logf("measured: %d routes through preflight, and %d through the agent %q", len(routes()), agents, rig.AgentJar())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, env []string, args ...string) *rig.Process {
	t.Helper()
	p, err := rig.Start(rig.Container(env, args...))
	check(t, err)
	t.Cleanup(p.Stop)
	return p
}

func preflight(t *testing.T, env []string) (outcome, output string) {
	t.Helper()
	p := start(t, env, "jnlp-launcher", "check", "--json")
	_, err := p.Exit()
	var result struct {
		Checks []struct{ Outcome, Reason string }
	}
	check(t, errors.Join(err, json.Unmarshal([]byte(p.Log()), &result)))
	for _, row := range result.Checks {
		switch row.Outcome {
		case "failed":
			return row.Reason, p.Log()
		case unsure:
			return unsure, p.Log()
		}
	}
	return ok, p.Log()
}

// agent runs the agent with preflight off, until it connects or fails once.
func agent(t *testing.T, env []string) (outcome, log string) {
	t.Helper()
	p := start(t, append(env, "LAUNCHER_PREFLIGHT=false", "LAUNCHER_CONNECT_TIMEOUT=1ms", "LAUNCHER_OUTAGE_TIMEOUT=1ms"), "jnlp-launcher")
	defer p.Stop()
	verdict := regexp.MustCompile(`is connected|ERROR (\w+): `)
	check(t, p.Await(verdict.String()))
	if reason := verdict.FindStringSubmatch(p.Log())[1]; reason != "" {
		return reason, p.Log()
	}
	return ok, p.Log()
}

func serve(t *testing.T, dir string) {
	t.Helper()
	cert, other := standin.NewCertificate("jenkins", "far.test"), standin.NewCertificate("other")
	var controller rig.Controller = standin.NewController("127.0.0.1", cert)
	_, err := standin.NewDNS()
	check(t, err)
	if rig.AgentJar() != "" {
		controller, err = rig.NewRemoting()
		check(t, err)
	}
	_, err = controller.Do("up")
	check(t, err)
	const tinyproxy = "Listen 127.0.0.1\nLogLevel Warning\nPort "
	for name, content := range map[string]string{
		"cert.pem": string(cert.Cert), "key.pem": string(cert.Key), "other.pem": string(other.Cert), "bundle.pem": string(other.Cert) + string(cert.Cert),
		"hosts": rig.Hosts + "127.0.0.1 far.test\n", "passwords": "me:{PLAIN}letmein1234\n", "nginx.conf": nginxConf,
		"3128": tinyproxy + "3128\n", "3129": tinyproxy + "3129\nBasicAuth me letmein1234\n", "3130": tinyproxy + "3130\nConnectPort 443\n",
	} {
		check(t, os.WriteFile(name, []byte(content), 0o600))
	}
	servers := map[string]*rig.Process{"444": start(t, rig.Env(dir), "nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr")}
	for _, port := range []string{"3128", "3129", "3130"} {
		servers[port] = start(t, rig.Env(dir), "-hosts=hosts", "tinyproxy", "-d", "-c", port)
	}
	for port, server := range servers {
		check(t, rig.Eventually(func() error {
			conn, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil {
				return fmt.Errorf("%w\n%s", err, server.Log())
			}
			return conn.Close()
		}))
	}
}

const nginxConf = `
daemon off;
master_process off;
user root root;
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path tmp;
	proxy_temp_path tmp;
	fastcgi_temp_path tmp;
	uwsgi_temp_path tmp;
	scgi_temp_path tmp;
	ssl_certificate cert.pem;
	ssl_certificate_key key.pem;
	server {
		listen 127.0.0.1:80;
		return 301 https://$host$request_uri;
	}
	server {
		listen 127.0.0.1:443 ssl;
		location / { return 404; }
		location /gone/ { proxy_pass http://127.0.0.1:1/; }
		location /locked/ {
			auth_basic locked;
			auth_basic_user_file passwords;
			proxy_pass http://127.0.0.1:8080/;
		}
		location /ci/ {
			proxy_pass http://127.0.0.1:8080/;
			proxy_http_version 1.1;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection $http_connection;
		}
	}
	server {
		listen 127.0.0.1:444 ssl;
		location /ci/ { proxy_pass http://127.0.0.1:8080/; }
	}
}
`
