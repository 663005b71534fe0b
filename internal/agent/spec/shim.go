package spec

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

// The main classes of remoting.
const (
	mainClass       = "hudson.remoting.Launcher"
	legacyMainClass = "hudson.remoting.jnlp.Main"
)

// javaCommand is a command line of Java, as an image's script passes it to the java shim.
type javaCommand struct {
	// options are the JVM's, without the class path.
	options   []string
	classPath string
	// Either jar or class is set, unless the command runs no program.
	jar, class string
	// args are the program's.
	args []string
}

func parseJavaCommand(words []string, env config.Env) javaCommand {
	c := javaCommand{classPath: env["CLASSPATH"]}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		value := ""
		if takesValue(word) && len(words) > 0 {
			value = words[0]
			words = words[1:]
		}
		classPath, hasClassPath := strings.CutPrefix(word, "--class-path=")
		switch {
		case word == "-jar":
			return javaCommand{options: c.options, jar: value, args: words}
		case endsJava(word):
			return javaCommand{}
		case hasClassPath:
			c.classPath = classPath
		case word == "-cp" || word == "-classpath" || word == "--class-path":
			c.classPath = value
		case takesValue(word):
			c.options = append(c.options, word, value)
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "@"):
			c.options = append(c.options, word)
		default:
			c.class = word
			c.args = words
			return c
		}
	}
	return javaCommand{}
}

// takesValue reports whether the next word belongs to an option of Java's.
func takesValue(option string) bool {
	return slices.Contains([]string{
		"-jar", "-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--source",
		"--add-modules", "--add-opens", "--add-exports", "--add-reads", "--patch-module", "--limit-modules",
		"--enable-native-access",
	}, option)
}

// endsJava reports whether an option keeps Java from running any jar or class that follows.
func endsJava(option string) bool {
	name, _, _ := strings.Cut(option, "=")
	return slices.Contains([]string{
		"-version", "--version", "-fullversion", "--full-version", "-Xinternalversion",
		"-help", "--help", "-h", "-?", "-X", "--help-extra", "--dry-run", "--list-modules", "-Xshare:dump",
		"-m", "--module",
	}, name)
}

// parseAgentCommand is parseJavaCommand for a command line that may be the agent's.
//
// A script splits JAVA_OPTS at each space, even inside quotes, and Java takes the first stray word for its main class.
// Here such a word stays among the options, so that Java's failure gets a cause.
func parseAgentCommand(words []string, env config.Env) javaCommand {
	var options []string
	c := parseJavaCommand(words, env)
	for c.class != "" && !c.hasRemotingClass() && c.classPath == env["CLASSPATH"] {
		options = append(append(options, c.options...), c.class)
		c = parseJavaCommand(c.args, env)
	}
	c.options = append(options, c.options...)
	return c
}

func (c javaCommand) hasRemotingClass() bool {
	return c.class == mainClass || c.class == legacyMainClass
}

// RunsAgent reports whether these arguments of Java's are meant to connect an agent.
// An entrypoint may first run the same jar to ask for its version or its options.
// isLast is set if no command can follow this one.
func RunsAgent(javaArgs []string, env config.Env, isLast bool) bool {
	c := parseAgentCommand(javaArgs, env)
	if slices.ContainsFunc(c.args, asksOnly) || !isLast && !slices.ContainsFunc(c.args, servesToConnect) {
		return false
	}
	if c.jar == "" {
		return c.hasRemotingClass()
	}
	return c.jar == defaultJar || c.jar == env.Get("JENKINS_AGENT_FILE") || isAgentJar(c.jar)
}

// asksOnly also knows the spellings that the agent does not, since it answers those with its usage text.
func asksOnly(arg string) bool {
	return slices.Contains([]string{optHelp, "--help", "-h", "-?", optVersion, "--version", "-v"}, arg)
}

// servesToConnect reports whether an argument of the agent's says where or as whom to connect, or may do so.
func servesToConnect(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	options := []string{optURL, optDirect, optJnlpURL, optConnectTo, optTCP, optSecret, optName}
	return slices.Contains(options, canonical(name)) || strings.HasPrefix(arg, "@") || LooksSecret(arg)
}

// agentJar returns the jar that has the agent, as far as that can be told.
func (c javaCommand) agentJar() string {
	for _, entry := range filepath.SplitList(c.classPath) {
		jars, _ := filepath.Glob(entry) // a bad pattern names no jar
		if i := slices.IndexFunc(jars, isAgentJar); i >= 0 {
			return jars[i]
		}
	}
	return cmp.Or(c.jar, c.classPath)
}

// creditVariables gives each option the variable that the script has made it from. A hint then names that variable.
func (p *parser) creditVariables(env config.Env) {
	for i := range p.options {
		o := &p.options[i]
		for _, v := range stockVariables {
			value := env.Get(v.name)
			isSame := value == o.value || formOf(o.name) == flag && value == "true"
			if v.option == o.name && value != "" && isSame {
				o.source = v.name
				// The script passes a list's variable in addition to its options, and Java tries them all.
				if formOf(o.name) != list {
					o.rank = fromVariable
				}
			}
		}
	}
}

// JavaProgram returns the short name of the main class or the jar that Java runs with these arguments, or "".
// It returns no other argument, since those may hold secrets.
func JavaProgram(javaArgs []string) string {
	c := parseJavaCommand(javaArgs, nil)
	if strings.HasSuffix(c.jar, ".jar") || strings.HasSuffix(c.jar, ".war") {
		return filepath.Base(c.jar)
	}
	pattern := `^([a-z_]\w*\.)*[A-Z][\w$]*(\.java)?$`
	// An @file may name the class itself. The next word is then the program's, unless it is clearly a class.
	if slices.ContainsFunc(c.options, func(option string) bool { return strings.HasPrefix(option, "@") }) {
		pattern = `^([a-z_][a-z0-9_]*\.){2,}[A-Z][\w$]*$`
	}
	if !regexp.MustCompile(pattern).MatchString(c.class) {
		return ""
	}
	class := strings.TrimSuffix(c.class, ".java")
	return class[strings.LastIndex(class, ".")+1:]
}
