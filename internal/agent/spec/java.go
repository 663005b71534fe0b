package spec

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const (
	defaultJar = "/usr/share/jenkins/agent.jar"
	// scriptSource is the source of what the image's script has added to Java's command line.
	scriptSource = "the image's script"
)

// Java is the JVM and the jar, as the stock script would choose them.
type Java struct {
	// Program is the command, and any words after it in its variable.
	Program       []string
	ProgramSource string
	// ThroughShim is set if JENKINS_JAVA_BIN names the launcher, and so no Java.
	ThroughShim bool
	// Replaced says why Program is not the script's choice. It is empty if it is.
	Replaced string
	// replaceable is set if the launcher may take a newer Java.
	replaceable bool

	Options []string
	Jar     Setting
	// ClassPath is set if the image's script runs the agent by its main class.
	ClassPath string
	// JarVersion returns the jar's version, which it reads once.
	JarVersion func() Version
	// Effective has the JVM's options from every source, weakest first.
	Effective []string
	// Sources has the same options, each with the variable that holds it.
	Sources []Setting
}

// JavaFrom reads the variables that choose the JVM.
func JavaFrom(env config.Env) Java {
	jar := Setting{Value: defaultJar, Source: "the default of JENKINS_AGENT_FILE"}
	if named := env.Get("JENKINS_AGENT_FILE"); named != "" {
		jar = Setting{Value: named, Source: "JENKINS_AGENT_FILE"}
	}
	_, options := env.First("JENKINS_JAVA_OPTS", "JAVA_OPTS")
	return Java{Jar: jar, Options: strings.Fields(options)}.complete(env)
}

// RealJava returns the Java that the java shim stands for, when it is given some arguments.
func RealJava(args []string, env config.Env) Java {
	return javaFromCommand(parseJavaCommand(args, env), env)
}

// javaFromCommand takes the jar and the options from a script's command line, and none from the variables.
func javaFromCommand(c javaCommand, env config.Env) Java {
	jar := Setting{Value: c.agentJar(), Source: scriptSource}
	return Java{ThroughShim: true, Jar: jar, Options: c.options, ClassPath: c.classPath}.complete(env)
}

// complete adds the program and the options of all other sources to a Java that has its jar and its own options.
func (j Java) complete(env config.Env) Java {
	j.chooseProgram(env)
	j.setJar(j.Jar)
	j.replaceUnusable()
	add := func(source string, options ...string) {
		for _, option := range options {
			j.Effective = append(j.Effective, option)
			j.Sources = append(j.Sources, Setting{Value: option, Source: source})
		}
	}
	// The JVM reads three variables itself, and knows quotes there.
	add("JAVA_TOOL_OPTIONS", splitJVMOptions(env["JAVA_TOOL_OPTIONS"])...)
	add("JDK_JAVA_OPTIONS", splitJVMOptions(env["JDK_JAVA_OPTIONS"])...)
	add(j.ProgramSource, j.Program[1:]...)
	variable, value := env.First("JENKINS_JAVA_OPTS", "JAVA_OPTS")
	inVariable := map[string]bool{}
	for word := range strings.FieldsSeq(value) {
		inVariable[word] = true
	}
	for _, option := range j.Options {
		if inVariable[option] {
			add(variable, option)
		} else {
			add(scriptSource, option)
		}
	}
	add("_JAVA_OPTIONS", splitJVMOptions(env["_JAVA_OPTIONS"])...)
	return j
}

func (j *Java) setJar(jar Setting) {
	j.Jar = jar
	j.JarVersion = sync.OnceValue(func() Version { return jarVersion(jar.Value) })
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
	if isShim(j.Program[0]) {
		return "", errors.New("that is the launcher itself")
	}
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

// Environ returns env for a process of this Java. A script that a build runs must not find the shim there.
func (j Java) Environ(env config.Env) config.Env {
	if !j.ThroughShim {
		return env
	}
	env = maps.Clone(env)
	env["JENKINS_JAVA_BIN"] = strings.Join(j.Program, " ")
	path, err := j.Path()
	if err != nil {
		return env
	}
	// What an entrypoint has made from the shim's path gets the value that it would have had without the shim.
	if isShimDirectory(filepath.Join(env["JAVA_HOME"], "bin")) {
		env["JAVA_HOME"] = j.Home()
	}
	dirs := filepath.SplitList(env["PATH"])
	first := slices.IndexFunc(dirs, isShimDirectory)
	if first < 0 {
		return env
	}
	if j.ProgramSource != "PATH" {
		dirs[first] = filepath.Dir(path)
	}
	env["PATH"] = strings.Join(slices.DeleteFunc(dirs, isShimDirectory), ":")
	return env
}

// StrayWord finds a word among the JVM's options that is no option.
// It returns its source, and its place there from 1. The place is 0 if there is no such word.
func (j Java) StrayWord() (source string, place int) {
	places := map[string]int{}
	previous := ""
	for _, word := range j.Sources {
		places[word.Source]++
		isOption := strings.HasPrefix(word.Value, "-") || strings.HasPrefix(word.Value, "@") || takesValue(previous)
		// The program's variable may hold a whole command, such as "nice java".
		if !isOption && !slices.Contains(j.Program, word.Value) {
			return word.Source, places[word.Source]
		}
		previous = word.Value
	}
	return "", 0
}

// Args returns the command line up to, but without, the jar. The user's
// options follow the launcher's own, so that they win.
func (j Java) Args(own ...string) []string {
	return slices.Concat(j.Program, own, j.Options)
}
