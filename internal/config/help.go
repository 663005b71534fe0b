package config

import (
	"fmt"
	"reflect"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// descriptions are the one source of the help command, and of the table in docs/reference/settings.md.
var descriptions = map[string]string{
	"CONNECT_TIMEOUT":   "limit for the first connection; time in which the controller is down does not count",
	"OUTAGE_TIMEOUT":    "limit for the controller being down before the first connection",
	"REPLACE_TIMEOUT":   "how long a build's pods are replaced for a fault that may pass; 0 replaces none",
	"RECONNECT_TIMEOUT": "limit for getting a lost connection back",
	"REFUSAL_TIMEOUT":   "how long Jenkins must keep refusing the name or secret",
	"BACKOFF_INITIAL":   "first pause between attempts; it doubles, with jitter",
	"BACKOFF_MAX":       "longest pause between attempts",
	"MAX_RESTARTS":      "restarts of a crashed JVM, in all",
	"PREFLIGHT":         "false skips the network checks before Java starts",
	"CA_FILE":           "PEM bundle that preflight and Java trust for the controller, in addition to their own",
	"JAVA_BIN":          "the agent's Java; it wins over JENKINS_JAVA_BIN, which injection sets to the launcher",
	"WAIT_FOR": "what must be up before Java starts, comma-separated: docker, tcp://HOST:PORT, " +
		"an http(s):// URL or an absolute path",
	"START_HOOKS_DIR": "directories of hooks that run once before Java starts, colon-separated",
	"START_TIMEOUT":   "limit for the waits and the start hooks together; 0 is none",
	"FETCH_JAR":       "use the controller's agent.jar if the image's is missing or too old",
	"JAR_CACHE":       "directory in which pods share the controller's jars; it may be read-only",
	"DRAIN_TIMEOUT":   "after SIGTERM, how long a connected agent may go on with its build",
	"GRACE_PERIOD":    "the pod's terminationGracePeriodSeconds, which a drain and the shutdown keep to",
	"SIDECARS":        "the pod's other containers whose command is the launcher, comma-separated",
	"HOOKS_DIR":       "directories of cleanup hooks, colon-separated",
	"CLEANUP_COMMAND": "one more hook, inline, run last by sh -c",
	"HOOK_TIMEOUT":    "limit for each hook",
	"SHUTDOWN_TIMEOUT": "limit for cleaning up and stopping all processes; the last fifth is kept for " +
		"the stopping",
	"KIND_CLEANUP":  "when to remove kind clusters: now (while the hooks run), after-hooks or off",
	"KIND_CLUSTERS": "names or globs, comma-separated: remove exactly these clusters, whoever owns the daemon",
	"NEST_CGROUPS":  "sidecar: keep the cgroups of dockerd's containers below this container's",
	"SELF_DELETE": "delete the pod after a failure: auto (if nothing would bring its agent back), " +
		"always or never",
	"DELETE_DELAY":        "sidecar: time left to Jenkins to read the logs and delete a failed pod itself",
	"HOLD_ON_FAILURE":     "after a failure, wait this long before any cleanup, so that someone can look inside",
	"SERVICE_ACCOUNT_DIR": "holds token, ca.crt and namespace",
	"TERMINATION_LOG":     "file that gets the cause of a failure",
	"STATE_DIR":           "shared by the pod's launchers",
	"LOG_FORMAT":          "text or json",
	"LOG_LEVEL":           "trace, debug, info, warn, error, fatal, panic or disabled",
	"BUILD_URL":           "the build's address, for the summary and the Events",
}

// otherDefaults describes the defaults that are not plain values.
var otherDefaults = map[string]string{
	"RECONNECT_TIMEOUT": "-noReconnectAfter, else none",
	"REFUSAL_TIMEOUT":   "30s; 5m once it has connected",
	"MAX_RESTARTS":      "0; no limit for a connected JVM that a signal kills",
	"JAVA_BIN":          "the script's choice, or a newer Java",
	"STATE_DIR":         ".jnlp-launcher in JENKINS_AGENT_WORKDIR, else in /home/jenkins/agent",
	"BUILD_URL":         "the pod's buildUrl annotation",
}

// Variable describes one setting.
type Variable struct {
	Name, Default, Help string

	field string
}

// show names the variable. Only one that has a default takes a plain number or word, so only its value is quoted.
func (v Variable) show(value string) string {
	if v.Default == "" {
		return v.Name
	}
	return fmt.Sprintf("%s=%q", v.Name, text.Excerpt(value))
}

// Variables lists every setting, in the order of the manual.
func Variables() []Variable {
	var all []Variable
	for field := range reflect.TypeFor[Settings]().Fields() {
		if name := field.Tag.Get("env"); name != "" {
			shown := field.Tag.Get("envDefault") + otherDefaults[name]
			all = append(all, Variable{
				Name:    prefix + name,
				Default: shown,
				Help:    descriptions[name],
				field:   field.Name,
			})
		}
	}
	return all
}
