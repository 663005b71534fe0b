// Command jnlp-launcher is PID 1 for the containers of a Jenkins agent pod.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
	"github.com/jnlp-launcher/jnlp-launcher/launcher"
)

func main() {
	// Go would make a thread for each of the node's processors, and those count against the pod's limit on PIDs.
	runtime.GOMAXPROCS(2)
	launcher.Version, _ = buildVersion()
	title := takeCommandLine()
	if shim, found := shims()[filepath.Base(os.Args[0])]; found {
		os.Exit(shim(os.Args[1:], title))
	}
	os.Exit(run(os.Args[1:], title))
}

func run(args []string, title commandLine) int {
	env := config.ParseEnv(os.Environ())
	if len(args) == 0 {
		title.showAgent()
		return launcher.Agent(nil, agentEnviron(env))
	}
	name := args[0]
	rest := args[1:]
	if command, ok := commands()[name]; ok {
		switch {
		case len(rest) > 0 && slices.Contains([]string{"--help", "-h"}, rest[0]):
			return help(nil, env)
		case len(rest) > 0 && !command.takesArguments:
			return misuse(name + " takes no arguments")
		}
		if name == "sidecar" {
			title.showSidecar()
		} else {
			title.show(os.Args[0], name) // the arguments of check may hold the secret
		}
		return command.run(rest, env)
	}
	if query, ok := spec.AgentQuery(args); ok {
		return askAgent(query, env)
	}
	if len(args) == 1 && isProgram(text.Trim(name)) {
		return execute([]string{name}, os.Environ())
	}
	title.showAgent()
	return launcher.Agent(args, agentEnviron(env))
}

// isProgram reports whether a lone argument is run in the launcher's place, as the stock script does.
func isProgram(arg string) bool {
	return arg != "" && !strings.ContainsAny(arg[:1], "-@") && !spec.IsPlaceholder(arg)
}

// misuse is for a command line that is wrong. It runs no shutdown: a typing
// error in a running pod must not end that pod.
func misuse(what string) int {
	return fail(cause.Invalid(cause.Problem{What: what, Fix: "jnlp-launcher help lists the commands"}))
}

func fail(c cause.Cause) int {
	secrets := spec.Preview(os.Args[1:], config.ParseEnv(os.Environ()), "").Secrets
	fmt.Fprintln(os.Stderr, secrets.String(c.String()))
	return c.ExitCode()
}
