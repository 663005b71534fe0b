package spec

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	argumentFileLimit = 1 << 20
	// wordLimit is for each source, with its files.
	wordLimit = 10_000
)

// parser fills in an Agent. It collects the options of all sources, weakest first.
type parser struct {
	*Agent
	secrets []string
	// unread is set when a source could not be read, so that what is missing may be in it.
	unread bool

	files  fileAccess
	onWait func(cause.Cause)
}

func (p *parser) problem(what, fix string) {
	p.Problems = append(p.Problems, cause.Problem{What: what, Fix: fix})
}

func (p *parser) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// invalid names the setting, and not its value, which may hold a password. wanted describes a good one.
func (p *parser) invalid(o option, wanted error) {
	p.problem(o.source+" is not valid", fmt.Sprintf("set %s to %v", o.source, wanted))
}

func (p *parser) add(o option) {
	if IsPlaceholder(o.value) {
		p.ignorePlaceholder(o.value, o.source)
		return
	}
	if sensitive(o.name) {
		p.secrets = append(p.secrets, secretsOf(o)...)
	}
	if o.value != "" || formOf(o.name) <= flag {
		p.options = append(p.options, o)
	}
}

// stockVariables are those that the stock script turns into options, weakest first.
var stockVariables = []struct{ name, option string }{
	{"JENKINS_SECRET", optSecret},
	{"JENKINS_AGENT_NAME", optName},
	{"JENKINS_NAME", optName},
	{"JENKINS_TUNNEL", optTunnel},
	{"JENKINS_URL", optURL},
	{"JENKINS_AGENT_WORKDIR", optWorkDir},
	{"JENKINS_WEB_SOCKET", optWebSocket},
	{"JENKINS_DIRECT_CONNECTION", optDirect},
	{"JENKINS_PROTOCOLS", optProtocols},
	{"JENKINS_INSTANCE_IDENTITY", optIdentity},
}

func (p *parser) variables(env config.Env) {
	for _, v := range stockVariables {
		o := option{name: v.option, value: env.Get(v.name), rank: fromVariable, source: v.name}
		switch {
		case o.value == "":
		case formOf(o.name) == flag:
			p.flag(o)
		case o.value[0] == '@':
			o.value = strings.Join(p.argumentFile(o.value, o.source, o.name), " ")
			p.add(o)
		default:
			p.add(o)
		}
	}
}

// secretFile reads JENKINS_SECRET_FILE, if nothing else has given the secret.
func (p *parser) secretFile(env config.Env) {
	const variable = "JENKINS_SECRET_FILE"
	path := strings.TrimPrefix(env.Get(variable), "@")
	if secretInPlaceOfPath(path) {
		p.secrets = append(p.secrets, path)
	}
	if path == "" || p.unread || p.options.has(optSecret) {
		return
	}
	if LooksSecret(path) {
		p.unread = true
		p.problem(variable+" holds a secret, and not the path of a file",
			"put the secret in JENKINS_SECRET, or in a file that "+variable+" names")
		return
	}
	lines := p.argumentFile("@"+path, variable, optSecret)
	switch {
	case len(lines) == 1:
		p.add(option{name: optSecret, value: text.Value(lines[0]), rank: fromVariable, source: variable})
	case !p.unread:
		p.unread = true
		p.secrets = append(p.secrets, SecretsIn(lines)...)
		p.problem(fmt.Sprintf("%s (%s) has %s", quotePath(path), variable, text.Count(len(lines), "line")),
			"put the secret in that file, and nothing else")
	}
}

// flag takes an option without a value, or with a boolean one.
func (p *parser) flag(o option) {
	on, err := setting.ParseBool(o.value)
	switch {
	case on || o.value == "":
		o.value = ""
		p.add(o)
	case err != nil:
		p.invalid(o, err)
	default:
		o.off = true
		p.add(o)
	}
}

// Evaluator has a shell turn the value of REMOTING_OPTS into words.
type Evaluator func(value string) ([]string, error)

func (p *parser) remotingOpts(env config.Env, evaluate Evaluator) {
	value := text.Trim(string(text.Decode([]byte(env["REMOTING_OPTS"]))))
	if inner := text.Value(value); strings.HasPrefix(inner, "-") {
		value = inner
	}
	words, err := splitWords(value, env["HOME"])
	if strings.ContainsAny(value, "$`") {
		if p.files != allFiles {
			p.unread = true
			p.Incomplete = true
			p.secrets = append(p.secrets, SecretsIn(words)...)
			return
		}
		p.mayHang("the shell has not finished with REMOTING_OPTS", "check the commands in REMOTING_OPTS")
		words, err = evaluate(value)
	}
	if err != nil { // the value may hold secrets that were never recognised
		p.unread = true
		p.problem(fmt.Sprintf("cannot read REMOTING_OPTS: %v", err),
			"write REMOTING_OPTS as shell words, with each quote closed; $ and ` need bash or sh in the image")
		return
	}
	p.words(words, fromRemotingOpts, "REMOTING_OPTS")
}

// expand replaces each "@file" by its lines. The file after -cert is a
// certificate, which the agent would mistake for arguments.
func (p *parser) expand(words []string, where string) []string {
	var expanded []string
	for _, word := range words {
		word = text.Trim(word)
		previous := ""
		if len(expanded) > 0 {
			previous = canonical(expanded[len(expanded)-1])
		}
		if !strings.HasPrefix(word, "@") || previous == optCert {
			expanded = append(expanded, word)
		} else if lines := p.argumentFile(word, where, previous); len(lines) > 0 {
			expanded = append(expanded, lines...)
		} else {
			expanded = append(expanded, "") // an empty file must not make the next option a value
		}
		if len(expanded) > wordLimit {
			p.unread = true
			p.problem(fmt.Sprintf("there are more than %d words in %s", wordLimit, where),
				"look for a wildcard or a wrong @file in "+where)
			return nil
		}
	}
	return expanded
}

// words parses the words of one source.
func (p *parser) words(words []string, from rank, where string) {
	// A secret may have been put where the name of an @file belongs.
	p.secrets = append(p.secrets, secretLikeParts(strings.Join(words, " "))...)
	words = p.expand(words, where)
	p.secrets = append(p.secrets, SecretsIn(words)...)
	if len(words) > 0 && p.refuseCommand(words[0], where) {
		return
	}
	var positional []string
	for i := 0; i < len(words); i++ {
		word := words[i]
		if !strings.HasPrefix(word, "-") {
			if IsPlaceholder(word) {
				p.ignorePlaceholder(word, where)
			} else if word != "" {
				positional = append(positional, word)
			}
			continue
		}
		name := word
		value := ""
		joined := false
		if at := strings.IndexAny(word, "= "); at > 0 {
			name = word[:at]
			value = text.Value(word[at+1:])
			joined = true
		}
		o := option{name: canonical(name), value: value, rank: from, source: name + " in " + where}
		switch form := formOf(o.name); {
		case form == unknown:
			o.value = ""
			o.verbatim = []string{word}
			// Bare words come in a pair, so an odd one belongs to the option.
			if !joined && bareWords(words[i+1:])%2 == 1 {
				i++
				o.verbatim = append(o.verbatim, words[i])
			}
			p.add(o)
		case form == flag:
			p.flag(o)
		case joined:
			p.add(o)
		case i+1 < len(words) && formOf(canonical(words[i+1])) == unknown:
			i++
			o.value = text.Value(words[i])
			p.add(o)
		default:
			p.problem(o.source+" has no value", "put a value after "+name)
		}
	}
	p.positional(positional, from, where)
}

// refuseCommand reports whether a source's first word is a program, and notes that as a problem.
func (p *parser) refuseCommand(first, where string) bool {
	var fix string
	switch {
	case filepath.Base(first) == "java":
		fix = "the entrypoint starts Java itself, so remove that command from %s; options for the JVM go in JAVA_OPTS"
	case isProgram(first):
		fix = "a program belongs in the container's command, not in %s; to run the agent, remove it"
	default:
		return false
	}
	program, _, _ := strings.Cut(first, " ")
	p.unread = true
	p.problem(fmt.Sprintf("found a command in %s, which starts with %s", where, quotePath(program)),
		fmt.Sprintf(fix, where))
	return true
}

// isProgram reports whether a word that stands where the secret would is a program instead.
func isProgram(word string) bool {
	programs := []string{
		"sh", "bash", "ash", "dash", "zsh", "env", "sleep", "cat", "tail",
		"jenkins-agent", "jenkins-slave", "jnlp-launcher",
	}
	return strings.HasPrefix(word, "/") || strings.HasPrefix(word, "./") || slices.Contains(programs, word)
}

// bareWords counts the words before the next option.
func bareWords(words []string) int {
	if n := slices.IndexFunc(words, func(w string) bool { return w == "" || w[0] == '-' }); n >= 0 {
		return n
	}
	return len(words)
}

func (p *parser) positional(words []string, from rank, where string) {
	switch len(words) {
	case 0:
	case 2:
		p.add(option{name: optSecret, value: text.Value(words[0]), rank: from, source: "the first word of " + where})
		p.add(option{name: optName, value: text.Value(words[1]), rank: from, source: "the second word of " + where})
	default:
		p.unread = true
		p.problem(fmt.Sprintf("found %s outside any option in %s", text.Count(len(words), "word"), where),
			"give exactly SECRET NAME there, or no bare words at all")
	}
}

// AgentQuery returns -help or -version if the arguments ask the agent for just that.
func AgentQuery(args []string) (string, bool) {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == optHelp || arg == optVersion })
	if i < 0 {
		return "", false
	}
	return args[i], true
}

// IsPlaceholder reports whether a word is one that the plugin substitutes in a
// containerTemplate's args, and leaves as it is in YAML.
func IsPlaceholder(word string) bool {
	return strings.HasPrefix(word, "${computer.") && strings.HasSuffix(word, "}")
}

func (p *parser) ignorePlaceholder(word, where string) {
	p.warn("ignoring %s (%s), a placeholder that Jenkins has not filled in; "+
		"the variables have that value, so remove it", text.Excerpt(word), where)
}
