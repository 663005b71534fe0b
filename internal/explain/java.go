package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// localFault is for the faults that have nothing to do with the network.
func localFault(agent *spec.Agent, f agentlog.Fault) cause.Cause {
	words := text.Excerpt(f.Quote)
	java := agent.Java
	switch f.Kind {
	case agentlog.SecretUnreadable:
		return because(cause.InvalidConfig, "Java cannot read the secret from the launcher: "+words,
			"Java must run as the launcher's user; "+
				"set runAsUser on the container, not a user switch in "+java.ProgramSource)
	case agentlog.Usage:
		return because(cause.InvalidConfig, "the agent rejects its options: "+withoutValue(f.Quote),
			agentOptionHint(f.Quote))
	case agentlog.BadJVMOption, agentlog.JVMFailed, agentlog.BadJavaAgent:
		return rejectedOptions(java, f.Quote)
	case agentlog.NoResources:
		return NoResources(words)
	case agentlog.NoMemory:
		return because(cause.AgentCrashed, words,
			"raise -Xmx in JAVA_OPTS and resources.limits.memory of the agent container, "+
				"or find what fills the agent's memory")
	case agentlog.NoThreads:
		return because(cause.AgentCrashed, words,
			"the pod has probably reached its PID limit; "+
				"look for a build that leaks processes, or raise the kubelet's podPidsLimit")
	case agentlog.BadJar:
		return NoJar(java, words)
	case agentlog.BadWorkDir:
		return because(cause.WorkDirUnusable, "the agent cannot use its work directory: "+words,
			"set JENKINS_AGENT_WORKDIR to a writable volume, such as an emptyDir; "+
				"for a volume that root owns, set fsGroup in the pod's securityContext")
	case agentlog.BadAddress:
		return because(cause.InvalidConfig, "the agent rejects the address of the agent port: "+words,
			`set `+cmp.Or(agent.Address.Source, "JENKINS_TUNNEL")+` to HOST:PORT, such as "jenkins-agent:50000"`)
	case agentlog.BadIdentity:
		return because(cause.InvalidConfig, "JENKINS_INSTANCE_IDENTITY is not a public key in base64",
			"set JENKINS_INSTANCE_IDENTITY to the X-Instance-Identity header "+
				"of the controller's tcpSlaveAgentListener/")
	case agentlog.JavaTooOld:
		return javaTooOld(java, f)
	}
	return cause.Cause{}
}

// rejectedOptions is for a JVM that has complained of its options, and exited.
func rejectedOptions(java spec.Java, complaint string) cause.Cause {
	const rejects = "Java rejects its options: "
	// Such a word may be the second half of a password, so it is not quoted.
	if source, place := java.StrayWord(); place > 0 {
		hint := "start each option in " + source + " with a dash"
		if strings.HasSuffix(source, "JAVA_OPTS") {
			hint += "; quotes do not count there, so an option with a space belongs in JDK_JAVA_OPTIONS"
		}
		message := fmt.Sprintf("%sword %d of %s is not an option", rejects, place, source)
		return because(cause.InvalidConfig, message, hint)
	}
	c := because(cause.InvalidConfig, rejects+withoutValue(complaint), jvmOptionHint(java, complaint))
	// The options may be meant for the Java in the image's own JENKINS_JAVA_BIN, which the shim hides.
	// But a size that is invalid is so for any Java.
	if !strings.HasPrefix(complaint, "Invalid ") {
		c.Remedy.NewerJava = java.Newer(0)
	}
	return c
}

// withoutValue cuts a complaint after the name of the option that it quotes. Any value may be a password.
func withoutValue(complaint string) string {
	name, rest, hasValue := strings.Cut(complaint, "=")
	if !hasValue {
		return text.Excerpt(complaint)
	}
	// The agent has the option first, in quotes, and its own words after it.
	if end := strings.LastIndex(rest, `" is not a valid option`); end >= 0 {
		return text.Excerpt(name + "=" + redact.Mask + rest[end:])
	}
	return text.Excerpt(name + "=" + redact.Mask)
}

func javaTooOld(java spec.Java, f agentlog.Fault) cause.Cause {
	needed := javaName(f.NeededJava, "a newer Java")
	have := javaName(f.OwnJava, "an older one")
	c := because(cause.IncompatibleAgent,
		fmt.Sprintf("a class from Jenkins needs %s, and the agent runs on %s", needed, have),
		fmt.Sprintf("use an agent image with %s, or point %s at one", needed, javaVariable(java)))
	c.Remedy.NewerJava = java.Newer(f.NeededJava)
	return c
}

// javaVariable returns the variable with which a user chooses the agent's Java.
func javaVariable(java spec.Java) string {
	if java.ThroughShim && java.ProgramSource != "JENKINS_JAVA_BIN" || java.ProgramSource == "LAUNCHER_JAVA_BIN" {
		return "LAUNCHER_JAVA_BIN"
	}
	return "JENKINS_JAVA_BIN"
}

// agentOptionHint is for the agent's complaint about its options.
func agentOptionHint(complaint string) string {
	for _, start := range []string{"-X", "-D", "--add-", "-javaagent", "-agentlib"} {
		if strings.HasPrefix(complaint, `"`+start) {
			return "that is an option of the JVM, and belongs in JAVA_OPTS"
		}
	}
	return "correct REMOTING_OPTS or the container's args; jnlp-launcher -help lists this agent's options"
}

// jvmOptionHint is for the JVM's complaint about its options.
func jvmOptionHint(java spec.Java, complaint string) string {
	for _, option := range java.Sources {
		if spec.IsAgentOption(option.Value) {
			name, _, _ := strings.Cut(option.Value, "=")
			return fmt.Sprintf("%s is an option of the agent, and belongs in REMOTING_OPTS, not in %s",
				name, option.Source)
		}
	}
	return "correct " + blamedVariables(java, complaint)
}

func javaName(release int, unknown string) string {
	if release == 0 {
		return unknown
	}
	return fmt.Sprint("Java ", release)
}

// NoJar is for a jar that is missing or is none.
func NoJar(java spec.Java, trouble string) cause.Cause {
	return because(cause.InvalidConfig,
		fmt.Sprintf("cannot use the agent jar %q (%s): %s", java.Jar.Value, java.Jar.Source, trouble),
		"use an image that is based on jenkins/inbound-agent, "+
			"set JENKINS_AGENT_FILE to the path of agent.jar, or set LAUNCHER_FETCH_JAR=true")
}

// NoJava is for a Java that cannot be run.
func NoJava(java spec.Java, err error) cause.Cause {
	if signals.OutOfResources(err) {
		return NoResources(err.Error())
	}
	return because(cause.InvalidConfig,
		fmt.Sprintf("cannot run Java as %q (%s): %v", java.Program[0], java.ProgramSource, err),
		cmp.Or(nearbyJava(java),
			"use an image with a Java runtime, or point "+javaVariable(java)+" or JAVA_HOME at one"))
}

// nearbyJava corrects a JENKINS_JAVA_BIN that names a directory, and a JAVA_HOME that names bin or the program.
func nearbyJava(java spec.Java) string {
	for _, way := range []string{"bin/java", "java", "../../java", "../.."} {
		path := filepath.Join(java.Program[0], way)
		if _, err := proc.LookPath(path); err != nil || filepath.Base(path) != "java" || java.ProgramSource == "PATH" {
			continue
		}
		if java.ProgramSource == "JAVA_HOME" {
			path = filepath.Dir(filepath.Dir(path))
		}
		return fmt.Sprintf("set %s to %q", java.ProgramSource, path)
	}
	return ""
}

// NoResources is for a JVM that cannot get a process, a thread or memory. That may pass.
func NoResources(trouble string) cause.Cause {
	return because(cause.AgentCrashed, "Java cannot start for lack of PIDs or memory: "+trouble,
		"look for a build that leaks processes, or raise the kubelet's podPidsLimit or resources.limits.memory")
}

// blamedVariables names the variables whose options the JVM's reason is about, else all that have options.
func blamedVariables(java spec.Java, reason string) string {
	mentioned := func(option string) bool {
		for topic, part := range map[string]string{"heap": "-Xm", "stack size": "-Xss", "garbage collector": "GC"} {
			if strings.Contains(reason, topic) && strings.Contains(option, part) {
				return true
			}
		}
		parts := strings.FieldsFunc(option, func(r rune) bool { return strings.ContainsRune(":=+", r) })
		return slices.ContainsFunc(parts, func(part string) bool {
			return len(part) > 3 && strings.Contains(reason, strings.TrimLeft(part, "-"))
		})
	}
	var blamed, all []string
	for _, option := range java.Sources {
		all = append(all, option.Source)
		if mentioned(option.Value) {
			blamed = append(blamed, option.Source)
		}
	}
	if len(blamed) == 0 {
		blamed = all
	}
	return cmp.Or(strings.Join(slices.Compact(blamed), " or "), "JAVA_OPTS, or the container's resources")
}
