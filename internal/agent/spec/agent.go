package spec

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
)

// Capability is the agent's X-Remoting-Capability header: a serialized Java
// object, in base64, that lists the features of its channel.
const Capability = "rO0ABXNyABpodWRzb24ucmVtb3RpbmcuQ2FwYWJpbGl0eQAAAAAAAAABAgABSgAEbWFza3hwAAAAAAAAAf4="

// Mode is how the agent reaches the controller.
type Mode string

// The modes. Deprecated stands for -jnlpUrl, -connectTo and -tcp, which
// preflight does not follow.
const (
	TCP        Mode = "TCP"
	WebSocket  Mode = "WebSocket"
	Direct     Mode = "direct"
	Deprecated Mode = "deprecated"
)

// Agent is the one configuration that both preflight and Java get.
type Agent struct {
	Java Java
	// Env is the environment for Java and for hooks: the container's, without the secret.
	Env config.Env

	Mode         Mode
	Name, Secret Setting
	URLs         []URL
	// Address is the tunnel or the direct address. Its Source is empty if there is neither.
	Address Address

	WorkDir     Setting
	InternalDir string
	NeedWorkDir bool

	Credentials, ProxyCredentials string
	Headers                       http.Header
	// Certificates, in DER, are all that Java trusts for the controller. Without any, it takes its trust store.
	Certificates [][]byte
	// OnlyCertificates is set if the user has given -cert, and so wants no others to be trusted.
	OnlyCertificates bool
	// MissingCAFile says so if LAUNCHER_CA_FILE names no file.
	MissingCAFile      string
	NoCertificateCheck bool

	NoReconnect      bool
	NoReconnectAfter time.Duration
	// OwnLogging is set when -loggingConfig may silence the agent after its first lines.
	OwnLogging bool

	// BadAddress is set if a problem hides where the agent would connect.
	BadAddress bool

	// Incomplete is set if options may be in a file that has not been read, or come from a shell that has not run.
	Incomplete bool

	Secrets  redact.Secrets
	Problems []cause.Problem
	Warnings []string

	options options
}

// Reader reads an agent's configuration, with the files that it names.
type Reader struct {
	// CAFile is LAUNCHER_CA_FILE.
	CAFile string
	// FromScript is set if the arguments are those that an image's script gives to Java.
	// That script has already turned the variables into options.
	FromScript bool
	Evaluate   Evaluator
	// OnWait, if it is set, hears of each step that may hang, as the cause to give if it does.
	OnWait func(cause.Cause)
}

// Configure merges the variables, REMOTING_OPTS and the arguments.
func (r Reader) Configure(args []string, env config.Env) *Agent {
	return r.read(&parser{files: allFiles, onWait: r.OnWait}, args, env)
}

// Configure is short for a Reader's Configure.
func Configure(args []string, env config.Env, caFile string, evaluate Evaluator) *Agent {
	return Reader{CAFile: caFile, Evaluate: evaluate}.Configure(args, env)
}

// Preview is Configure, but opens no file and runs no shell, so it cannot hang.
// Its Problems are those that no file could cure.
func (r Reader) Preview(args []string, env config.Env) *Agent {
	return r.read(&parser{files: noFiles}, args, env)
}

// Preview is short for a Reader's Preview.
func Preview(args []string, env config.Env, caFile string) *Agent {
	return Reader{CAFile: caFile}.Preview(args, env)
}

// Peek is Preview, but also reads the regular files that exist by now. It is for Secrets and Certificates.
func (r Reader) Peek(args []string, env config.Env) *Agent {
	return r.read(&parser{files: regularFiles}, args, env)
}

func (r Reader) read(p *parser, args []string, env config.Env) *Agent {
	p.Agent = &Agent{Headers: http.Header{}}
	if r.CAFile != "" {
		p.add(option{name: optCert, value: "@" + r.CAFile, rank: fromVariable, source: caFileSource})
	}
	if r.FromScript {
		command := parseAgentCommand(args, env)
		p.Java = javaFromCommand(command, env)
		p.words(command.args, fromArguments, "the arguments")
		p.creditVariables(env)
	} else {
		p.Java = JavaFrom(env)
		p.variables(env)
		p.remotingOpts(env, r.Evaluate)
		p.words(args, fromArguments, "the arguments")
	}
	p.secretFile(env)

	p.hideSecrets(env)
	p.merge()
	p.resolveConflicts()
	p.readValues()
	p.readMode()
	p.readTrust()
	if p.Incomplete {
		p.Problems = nil // any of them may be none
	}
	return p.Agent
}

// SecretIsPending reports whether the secret may be in a file that has not been read.
func (a *Agent) SecretIsPending() bool {
	return a.Secret.Value == unreadValue || a.Secret.Value == "" && a.Incomplete
}

// Variables returns the variables that say where and as whom the agent connects, whatever has set that.
func (a *Agent) Variables() config.Env {
	vars := config.Env{"JENKINS_URL": "", "JENKINS_WEB_SOCKET": strconv.FormatBool(a.Mode == WebSocket)}
	if len(a.URLs) > 0 {
		vars["JENKINS_URL"] = a.URLs[0].String()
	}
	for variable, option := range map[string]string{
		"JENKINS_NAME":              optName,
		"JENKINS_TUNNEL":            optTunnel,
		"JENKINS_DIRECT_CONNECTION": optDirect,
		"JENKINS_INSTANCE_IDENTITY": optIdentity,
	} {
		vars[variable] = a.options.setting(option).Value
	}
	return vars
}

// WithJar returns a copy of the agent that runs another jar.
func (a *Agent) WithJar(jar Setting) *Agent {
	changed := *a
	changed.Java.setJar(jar)
	if a.Java.ClassPath != "" {
		changed.Java.ClassPath = jar.Value + ":" + a.Java.ClassPath
	}
	return &changed
}

// WithJava returns a copy of the agent that runs on another Java, for a reason.
func (a *Agent) WithJava(path, why string) *Agent {
	changed := *a
	changed.Java.setProgram(path, why)
	changed.Env = changed.Java.Environ(a.Env)
	return &changed
}

// Roots returns the controller's URLs: those of -url, or the one that -jnlpUrl is below.
func (a *Agent) Roots() []URL {
	jnlp := a.options.setting(optJnlpURL)
	root, _, _ := strings.Cut(jnlp.Value, "/computer/")
	if u, err := parseURL(root); err == nil {
		return []URL{{URL: u, Source: jnlp.Source}}
	}
	return a.URLs
}

// hideSecrets runs before the merge, since a secret that lost is still one.
func (p *parser) hideSecrets(env config.Env) {
	p.ProxyCredentials = p.Java.Properties()["proxyCredentials"]
	secrets := slices.Concat(p.secrets, credentialSecrets(p.ProxyCredentials),
		variableSecrets(env), SecretsIn(p.Java.Effective))
	var agentSecrets []string
	if typed := env.Get("JENKINS_SECRET_FILE"); LooksSecret(typed) {
		agentSecrets = append(agentSecrets, typed)
	}
	for _, o := range p.options {
		if o.name == optSecret {
			agentSecrets = append(agentSecrets, o.value)
		}
	}
	p.Secrets = redact.New(secrets...)
	p.Env = p.Java.Environ(ChildEnv(env, agentSecrets...))
	inRemotingOpts := func(o option) bool {
		// An image's script has turned the variable into arguments already.
		hasName := strings.Contains(env["REMOTING_OPTS"], o.name)
		hasValue := o.value != "" && strings.Contains(env["REMOTING_OPTS"], o.value)
		return sensitive(o.name) && (o.rank == fromRemotingOpts || hasName || hasValue)
	}
	if p.unread || slices.ContainsFunc(p.options, inRemotingOpts) {
		delete(p.Env, "REMOTING_OPTS")
	}
}

// readValues checks each value, and rewrites it in the form that the agent takes.
func (p *parser) readValues() {
	for i := range p.options {
		o := &p.options[i]
		value, err := p.readValue(*o)
		p.BadAddress = p.BadAddress || err != nil && (o.name == optURL || o.name == optTunnel || o.name == optDirect)
		if err != nil {
			p.invalid(*o, err)
			continue
		}
		o.value = value
	}
	all := p.options
	p.Name = all.setting(optName)
	p.Secret = all.setting(optSecret)
	p.WorkDir = all.setting(optWorkDir)
	p.InternalDir = all.setting(optInternalDir).Value
	p.Credentials = all.setting(optCredentials).Value
	p.NeedWorkDir = all.has(optNeedWorkDir)
	p.NoCertificateCheck = all.has(optNoCertCheck)
	p.NoReconnect = all.has(optNoReconnect)
	p.OwnLogging = all.has(optLoggingConfig)
}

func (a *Agent) readValue(o option) (string, error) {
	if o.name != optCert && strings.ContainsAny(o.value, "\x00\r\n") {
		return "", errors.New("one line of text")
	}
	switch o.name {
	case optURL:
		u, err := parseURL(o.value)
		if err != nil {
			return "", err
		}
		a.URLs = append(a.URLs, URL{URL: u, Source: o.source})
		return u.String(), nil
	case optTunnel, optDirect:
		address, err := parseAddress(o.value, o.name == optDirect)
		address.Source = o.source
		a.Address = address
		return address.String(), err
	case optNoReconnectAfter:
		limit, err := parseReconnectLimit(o.value)
		a.NoReconnectAfter = limit
		return agentDuration(limit), err
	case optHeader:
		name, value, ok := strings.Cut(o.value, "=")
		if !ok || name == "" {
			return "", errors.New("NAME=VALUE")
		}
		a.Headers.Set(name, value)
	case optProxyCredentials:
		a.ProxyCredentials = o.value
	}
	return o.value, nil
}

// agentDuration writes d as the agent reads it: a whole number and one unit.
func agentDuration(d time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}} {
		if d%unit.size == 0 {
			return fmt.Sprintf("%d%s", d/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}

// NoSecret is the problem of a configuration without a secret.
func NoSecret() cause.Problem {
	return cause.Problem{
		What: "JENKINS_SECRET is not set",
		Fix:  "set JENKINS_SECRET to the secret on the node's page in Jenkins",
	}
}

func (p *parser) readMode() {
	all := p.options
	switch {
	case all.has(optJnlpURL) || all.has(optConnectTo) || all.has(optTCP) && !all.has(optURL) && !all.has(optDirect):
		p.Mode = Deprecated
		return
	case all.has(optDirect):
		p.Mode = Direct
	case all.has(optWebSocket):
		p.Mode = WebSocket
	default:
		p.Mode = TCP
	}
	if p.Mode == WebSocket && len(p.URLs) > 1 {
		p.problem(fmt.Sprintf("WebSocket mode takes one URL, and there are %d", len(p.URLs)),
			"keep one "+p.URLs[0].Source)
	}
	if p.unread {
		return
	}
	if p.Mode == Direct && !all.has(optIdentity) {
		p.problem("JENKINS_INSTANCE_IDENTITY is not set",
			"direct mode needs the controller's X-Instance-Identity in JENKINS_INSTANCE_IDENTITY")
	}
	if p.Mode != Direct && !all.has(optURL) {
		p.problem("JENKINS_URL is not set",
			`set JENKINS_URL to the controller's root URL, such as "http://jenkins:8080/"`)
	}
	if !all.has(optSecret) {
		p.Problems = append(p.Problems, NoSecret())
	}
	if !all.has(optName) {
		p.problem("JENKINS_AGENT_NAME is not set", `set JENKINS_AGENT_NAME to the node's name; `+
			`the Kubernetes plugin sets these variables only in the container named "jnlp"`)
	}
}
