// Package config reads the LAUNCHER_ variables.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// Settings holds the launcher's own variables. help.go describes each.
type Settings struct {
	ConnectTimeout   time.Duration `env:"CONNECT_TIMEOUT" envDefault:"60s"`
	OutageTimeout    time.Duration `env:"OUTAGE_TIMEOUT" envDefault:"15m"`
	ReplaceTimeout   time.Duration `env:"REPLACE_TIMEOUT" envDefault:"5m"`
	ReconnectTimeout time.Duration `env:"RECONNECT_TIMEOUT"`
	RefusalTimeout   time.Duration `env:"REFUSAL_TIMEOUT"`
	BackoffInitial   Period        `env:"BACKOFF_INITIAL" envDefault:"100ms"`
	BackoffMax       Period        `env:"BACKOFF_MAX" envDefault:"2s"`
	MaxRestarts      Count         `env:"MAX_RESTARTS"`
	Preflight        bool          `env:"PREFLIGHT" envDefault:"true"`
	CAFile           string        `env:"CA_FILE"`
	JavaBin          string        `env:"JAVA_BIN"`

	WaitFor       Dependencies  `env:"WAIT_FOR"`
	StartHooksDir string        `env:"START_HOOKS_DIR" envDefault:"/etc/jnlp-launcher/start.d"`
	StartTimeout  time.Duration `env:"START_TIMEOUT" envDefault:"60s"`
	FetchJar      bool          `env:"FETCH_JAR" envDefault:"false"`
	JarCache      string        `env:"JAR_CACHE"`
	DrainTimeout  time.Duration `env:"DRAIN_TIMEOUT" envDefault:"0"`
	GracePeriod   time.Duration `env:"GRACE_PERIOD"`
	Sidecars      Names         `env:"SIDECARS"`

	HooksDir        string `env:"HOOKS_DIR" envDefault:"/etc/jnlp-launcher/cleanup.d"`
	CleanupCommand  string `env:"CLEANUP_COMMAND"`
	HookTimeout     Period `env:"HOOK_TIMEOUT" envDefault:"15s"`
	ShutdownTimeout Period `env:"SHUTDOWN_TIMEOUT" envDefault:"25s"`

	KindCleanup  setting.KindCleanup `env:"KIND_CLEANUP" envDefault:"now"`
	KindClusters Globs               `env:"KIND_CLUSTERS"`
	NestCgroups  bool                `env:"NEST_CGROUPS" envDefault:"false"`

	SelfDelete    setting.SelfDelete `env:"SELF_DELETE" envDefault:"auto"`
	DeleteDelay   time.Duration      `env:"DELETE_DELAY" envDefault:"15s"`
	HoldOnFailure time.Duration      `env:"HOLD_ON_FAILURE" envDefault:"0"`

	ServiceAccountDir string `env:"SERVICE_ACCOUNT_DIR" envDefault:"/var/run/secrets/kubernetes.io/serviceaccount"`
	TerminationLog    string `env:"TERMINATION_LOG" envDefault:"/dev/termination-log"`
	StateDir          string `env:"STATE_DIR"`

	LogFormat LogFormat `env:"LOG_FORMAT" envDefault:"text"`
	LogLevel  LogLevel  `env:"LOG_LEVEL" envDefault:"info"`
	BuildURL  string    `env:"BUILD_URL"`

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
	err := env.ParseWithOptions(&s, env.Options{Environment: given, Prefix: prefix, FuncMap: parsers()})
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
	initial := s.given[prefix+"BACKOFF_INITIAL"]
	limit := s.given[prefix+"BACKOFF_MAX"]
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
		return s.ReconnectTimeout
	}
	return noReconnectAfter
}

// Refusal returns the refusal limit before and after the first connection.
func (s *Settings) Refusal() (before, after time.Duration) {
	if s.Given("LAUNCHER_REFUSAL_TIMEOUT") {
		return s.RefusalTimeout, s.RefusalTimeout
	}
	return refusalBeforeConnecting, refusalAfterConnecting
}

// Dirs splits a colon-separated list of directories.
func Dirs(value string) []string {
	return list(value, ":")
}

func list(value, separators string) []string {
	var items []string
	isSeparator := func(r rune) bool { return r == '\n' || strings.ContainsRune(separators, r) }
	for item := range strings.FieldsFuncSeq(value, isSeparator) {
		item = text.Value(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
