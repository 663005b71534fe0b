package spec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const defaultJar = "/usr/share/jenkins/agent.jar"

// Java is the JVM and the jar, as the stock script would choose them.
type Java struct {
	// Program is the command, and any words after it in JENKINS_JAVA_BIN.
	Program       []string
	ProgramSource string
	Options       []string
	OptionsSource string
	Jar           Setting
	// JarVersion returns the jar's version, which it reads once.
	JarVersion func() Version
	// Effective has the JVM's options from every source, weakest first.
	Effective []string
	// Sources has the same options, each with the variable that holds it.
	Sources []Setting
}

// JavaFrom reads the variables that choose the JVM.
func JavaFrom(env config.Env) Java {
	j := Java{Program: []string{"java"}, ProgramSource: "PATH", Jar: Setting{Value: defaultJar, Source: "the default of JENKINS_AGENT_FILE"}}
	if bin := env.Get("JENKINS_JAVA_BIN"); bin != "" {
		j.Program, j.ProgramSource = strings.Fields(bin), "JENKINS_JAVA_BIN"
		if _, err := os.Stat(bin); err == nil {
			j.Program = []string{bin}
		}
	} else if home := env.Get("JAVA_HOME"); home != "" {
		j.Program, j.ProgramSource = []string{filepath.Join(home, "bin", "java")}, "JAVA_HOME"
	}
	if jar := env.Get("JENKINS_AGENT_FILE"); jar != "" {
		j.Jar = Setting{Value: jar, Source: "JENKINS_AGENT_FILE"}
	}
	j.setJar(j.Jar)
	source, options := env.First("JENKINS_JAVA_OPTS", "JAVA_OPTS")
	j.Options, j.OptionsSource = strings.Fields(options), source

	// The JVM reads these itself, and knows quotes there.
	own := func(name string) []string { return splitJVMOptions(env[name]) }
	add := func(variable string, options []string) {
		for _, option := range options {
			j.Effective, j.Sources = append(j.Effective, option), append(j.Sources, Setting{Value: option, Source: variable})
		}
	}
	add("JAVA_TOOL_OPTIONS", own("JAVA_TOOL_OPTIONS"))
	add("JDK_JAVA_OPTIONS", own("JDK_JAVA_OPTIONS"))
	add(j.ProgramSource, j.Program[1:])
	add(source, j.Options)
	add("_JAVA_OPTIONS", own("_JAVA_OPTIONS"))
	return j
}

func (j *Java) setJar(jar Setting) {
	j.Jar, j.JarVersion = jar, sync.OnceValue(func() Version { return jarVersion(jar.Value) })
}

// Properties returns the system properties that the JVM will have from -D.
func (j Java) Properties() map[string]string {
	properties := map[string]string{}
	for _, option := range j.Effective {
		if definition, ok := strings.CutPrefix(option, "-D"); ok {
			name, value, _ := strings.Cut(definition, "=")
			properties[name] = value
		}
	}
	return properties
}

// HasOption reports whether any of the JVM's options starts with one of the prefixes.
func (j Java) HasOption(prefixes ...string) bool {
	return slices.ContainsFunc(j.Effective, func(option string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(option, prefix) })
	})
}

// Path finds the program.
func (j Java) Path() (string, error) {
	return proc.LookPath(j.Program[0])
}

// Home returns the directory of the Java runtime, if the program is in its bin.
func (j Java) Home() string {
	path, err := j.Path()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(path))
}

// Version returns the runtime's version from its release file, or "".
func (j Java) Version() string {
	release, _ := files.Read(filepath.Join(j.Home(), "release"), 64<<10)
	return config.ParseEnv(strings.Split(string(release), "\n")).Get("JAVA_VERSION")
}

// Args returns the command line up to, but without, the jar. The user's
// options follow the launcher's own, so that they win.
func (j Java) Args(own ...string) []string {
	return slices.Concat(j.Program, own, j.Options)
}
