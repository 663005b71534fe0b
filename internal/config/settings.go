// Package config reads the LAUNCHER_ variables.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v10"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	prefix = "LAUNCHER_"

	// DefaultTerminationLog is where the kubelet mounts the termination message.
	DefaultTerminationLog = "/dev/termination-log"

	defaultWorkDir = "/home/jenkins/agent"
	stateDirName   = ".jnlp-launcher"

	refusalBeforeConnecting = 30 * time.Second
	// A controller that is shutting down briefly refuses agents that it knows.
	refusalAfterConnecting = 5 * time.Minute
)

// Settings holds the launcher's own variables. The tags are the one source of
// the help command and of the table in docs/reference/settings.md; "shown" describes a
// default that is not a plain value.
type Settings struct {
	ConnectTimeout   Limit  `env:"CONNECT_TIMEOUT" envDefault:"60s" help:"limit for the first connection; time in which the controller is down does not count"`
	OutageTimeout    Limit  `env:"OUTAGE_TIMEOUT" envDefault:"15m" help:"limit for the controller being down before the first connection"`
	ReplaceTimeout   Limit  `env:"REPLACE_TIMEOUT" envDefault:"5m" help:"how long a build's pods are replaced for a fault that may pass; 0 replaces none"`
	ReconnectTimeout Limit  `env:"RECONNECT_TIMEOUT" shown:"-noReconnectAfter, else none" help:"limit for getting a lost connection back"`
	RefusalTimeout   Limit  `env:"REFUSAL_TIMEOUT" shown:"30s; 5m once it has connected" help:"how long Jenkins must keep refusing the name or secret"`
	BackoffInitial   Period `env:"BACKOFF_INITIAL" envDefault:"100ms" help:"first pause between attempts; it doubles, with jitter"`
	BackoffMax       Period `env:"BACKOFF_MAX" envDefault:"2s" help:"longest pause between attempts"`
	MaxRestarts      Count  `env:"MAX_RESTARTS" shown:"0; no limit for a connected JVM that a signal kills" help:"restarts of a crashed JVM, in all"`
	Preflight        Switch `env:"PREFLIGHT" envDefault:"true" help:"false skips the network checks before Java starts"`
	CAFile           string `env:"CA_FILE" help:"PEM bundle that preflight and Java trust for the controller, in addition to their own"`
	JavaBin          string `env:"JAVA_BIN" shown:"the script's choice, or a newer Java" help:"the agent's Java, where injection has set JENKINS_JAVA_BIN to the launcher"`

	WaitFor       Dependencies `env:"WAIT_FOR" help:"what must be up before Java starts, comma-separated: docker, tcp://HOST:PORT, an http(s):// URL or an absolute path"`
	StartHooksDir string       `env:"START_HOOKS_DIR" envDefault:"/etc/jnlp-launcher/start.d" help:"directories of hooks that run once before Java starts, colon-separated"`
	StartTimeout  Limit        `env:"START_TIMEOUT" envDefault:"60s" help:"limit for the waits and the start hooks together; 0 is none"`
	FetchJar      Switch       `env:"FETCH_JAR" envDefault:"false" help:"use the controller's agent.jar if the image's is missing or too old"`
	JarCache      string       `env:"JAR_CACHE" help:"directory in which pods share the controller's jars; it may be read-only"`
	DrainTimeout  Limit        `env:"DRAIN_TIMEOUT" envDefault:"0" help:"after SIGTERM, how long a connected agent may go on with its build"`
	GracePeriod   Limit        `env:"GRACE_PERIOD" help:"the pod's terminationGracePeriodSeconds, which a drain and the shutdown keep to"`
	Sidecars      Names        `env:"SIDECARS" help:"the pod's other containers whose command is the launcher, comma-separated"`

	HooksDir        string `env:"HOOKS_DIR" envDefault:"/etc/jnlp-launcher/cleanup.d" help:"directories of cleanup hooks, colon-separated"`
	CleanupCommand  string `env:"CLEANUP_COMMAND" help:"one more hook, inline, run last by sh -c"`
	HookTimeout     Period `env:"HOOK_TIMEOUT" envDefault:"15s" help:"limit for each hook"`
	ShutdownTimeout Period `env:"SHUTDOWN_TIMEOUT" envDefault:"25s" help:"limit for cleaning up and stopping all processes; the last fifth is kept for the stopping"`

	KindCleanup  setting.KindCleanup `env:"KIND_CLEANUP" envDefault:"now" help:"when to remove kind clusters: now (while the hooks run), after-hooks or off"`
	KindClusters Globs               `env:"KIND_CLUSTERS" help:"names or globs, comma-separated: remove exactly these clusters, whoever owns the daemon"`
	NestCgroups  Switch              `env:"NEST_CGROUPS" envDefault:"false" help:"sidecar: keep the cgroups of dockerd's containers below this container's"`

	SelfDelete        setting.SelfDelete `env:"SELF_DELETE" envDefault:"auto" help:"delete the pod after a failure: auto (if nothing would bring its agent back), always or never"`
	DeleteDelay       Limit              `env:"DELETE_DELAY" envDefault:"15s" help:"sidecar: time left to Jenkins to read the logs and delete a failed pod itself"`
	HoldOnFailure     Limit              `env:"HOLD_ON_FAILURE" envDefault:"0" help:"after a failure, wait this long before any cleanup, so that someone can look inside"`
	ServiceAccountDir string             `env:"SERVICE_ACCOUNT_DIR" envDefault:"/var/run/secrets/kubernetes.io/serviceaccount" help:"holds token, ca.crt and namespace"`
	TerminationLog    string             `env:"TERMINATION_LOG" envDefault:"/dev/termination-log" help:"file that gets the cause of a failure"`
	StateDir          string             `env:"STATE_DIR" shown:".jnlp-launcher in JENKINS_AGENT_WORKDIR, else in /home/jenkins/agent" help:"shared by the pod's launchers"`

	LogFormat LogFormat `env:"LOG_FORMAT" envDefault:"text" help:"text or json"`
	LogLevel  LogLevel  `env:"LOG_LEVEL" envDefault:"info" help:"trace, debug, info, warn, error, fatal, panic or disabled"`
	BuildURL  string    `env:"BUILD_URL" shown:"the pod's buildUrl annotation" help:"the build's address, for the summary and the Events"`

	given map[string]string
}

// Load reads the settings. They are usable even if there are problems, since
// a failure still runs the shutdown: a bad value gives way to its default, or
// to "off" where the default would delete something.
func Load(vars Env) (Settings, []cause.Problem) {
	given := map[string]string{}
	for _, v := range Variables() {
		value := vars.Get(v.Name)
		if v.field == "CleanupCommand" { // quotes are the shell's business
			value = text.Trim(string(text.Decode([]byte(vars[v.Name]))))
		}
		if value != "" {
			given[v.Name] = value
		}
	}

	s, bad := parse(given)
	var problems []cause.Problem
	for _, v := range Variables() {
		if err := bad[v.field]; err != nil {
			problems = append(problems, cause.Problem{
				What: v.show(given[v.Name]) + " is not valid",
				Fix:  fmt.Sprintf("set %s to %v", v.Name, err),
			})
			delete(given, v.Name)
		}
	}
	if bad["SelfDelete"] != nil {
		given[prefix+"SELF_DELETE"] = string(setting.DeleteNever)
	}
	if bad["KindCleanup"] != nil || bad["KindClusters"] != nil {
		given[prefix+"KIND_CLEANUP"] = string(setting.KindOff)
	}
	if len(bad) > 0 {
		s, _ = parse(given)
	}
	s.given = given
	if s.StateDir == "" {
		s.StateDir = defaultStateDir(vars)
	}
	return s, append(problems, s.reconcileBackoff()...)
}

// parse returns the settings, and what each field with a bad value wants.
func parse(given map[string]string) (Settings, map[string]error) {
	var s Settings
	bad := map[string]error{}
	err := env.ParseWithOptions(&s, env.Options{Environment: given, Prefix: prefix})
	if all, ok := errors.AsType[env.AggregateError](err); ok {
		for _, err := range all.Errors {
			if field, ok := errors.AsType[env.ParseError](err); ok {
				bad[field.Name] = field.Err
			}
		}
	}
	return s, bad
}

// reconcileBackoff lets a default follow the one backoff value that was given.
func (s *Settings) reconcileBackoff() []cause.Problem {
	initial, limit := s.given[prefix+"BACKOFF_INITIAL"], s.given[prefix+"BACKOFF_MAX"]
	switch {
	case s.BackoffInitial <= s.BackoffMax:
	case initial == "":
		s.BackoffInitial = s.BackoffMax
	case limit == "":
		s.BackoffMax = s.BackoffInitial
	default:
		return []cause.Problem{{
			What: fmt.Sprintf("LAUNCHER_BACKOFF_INITIAL=%q is above LAUNCHER_BACKOFF_MAX=%q", initial, limit),
			Fix:  "lower LAUNCHER_BACKOFF_INITIAL or raise LAUNCHER_BACKOFF_MAX",
		}}
	}
	return nil
}

func defaultStateDir(vars Env) string {
	if dir := vars.Get("JENKINS_AGENT_WORKDIR"); dir != "" {
		return filepath.Join(dir, stateDirName)
	}
	if _, err := os.Stat(defaultWorkDir); err == nil {
		return filepath.Join(defaultWorkDir, stateDirName)
	}
	return ""
}

// IsDefaultHooksDir reports whether a directory is one in which an image may have hooks without naming it.
func IsDefaultHooksDir(dir string) bool {
	return slices.ContainsFunc(Variables(), func(v Variable) bool {
		return strings.HasSuffix(v.Name, "HOOKS_DIR") && v.Default == dir
	})
}

// Given reports whether the user set a variable.
func (s *Settings) Given(name string) bool {
	return s.given[name] != ""
}

// Reconnect returns the limit for getting a lost connection back.
func (s *Settings) Reconnect(noReconnectAfter time.Duration) time.Duration {
	if s.Given("LAUNCHER_RECONNECT_TIMEOUT") {
		return time.Duration(s.ReconnectTimeout)
	}
	return noReconnectAfter
}

// Refusal returns the refusal limit before and after the first connection.
func (s *Settings) Refusal() (before, after time.Duration) {
	if s.Given("LAUNCHER_REFUSAL_TIMEOUT") {
		return time.Duration(s.RefusalTimeout), time.Duration(s.RefusalTimeout)
	}
	return refusalBeforeConnecting, refusalAfterConnecting
}

// Dirs splits a colon-separated list of directories.
func Dirs(value string) []string {
	return list(value, ":")
}

func list(value, separators string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || strings.ContainsRune(separators, r) }) {
		if item = text.Value(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Variable describes one setting.
type Variable struct {
	Name, Default, Help string

	field string
	// plain is set if a value is one number or word, and so holds no secret.
	plain bool
}

// show names the variable, with its value only if that is plain.
func (v Variable) show(value string) string {
	if !v.plain {
		return v.Name
	}
	return fmt.Sprintf("%s=%q", v.Name, text.Excerpt(value))
}

// Variables lists every setting, in the order of the manual.
func Variables() []Variable {
	var all []Variable
	for field := range reflect.TypeFor[Settings]().Fields() {
		if name := field.Tag.Get("env"); name != "" {
			all = append(all, Variable{
				Name:    prefix + name,
				Default: field.Tag.Get("envDefault") + field.Tag.Get("shown"),
				Help:    field.Tag.Get("help"),
				field:   field.Name,
				plain:   field.Tag.Get("envDefault")+field.Tag.Get("shown") != "",
			})
		}
	}
	return all
}
