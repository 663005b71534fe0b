package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// A shell's exit codes for a command that it cannot start.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// agentEnviron adds JNLP_LAUNCHER, which tells builds where the launcher is, unless that is set.
func agentEnviron(env config.Env) []string {
	self, err := os.Executable()
	if _, isSet := env["JNLP_LAUNCHER"]; !isSet && err == nil {
		env["JNLP_LAUNCHER"] = self
	}
	return env.Pairs()
}

// execute replaces this process. If it cannot, it returns a shell's exit code for that.
func execute(args, environ []string) int {
	path, err := proc.LookPath(args[0])
	if err == nil {
		err = syscall.Exec(path, args, environ)
		if errors.Is(err, syscall.ENOEXEC) {
			err = syscall.Exec("/bin/sh", append([]string{"sh", path}, args[1:]...), environ)
		}
	}
	name := fmt.Sprintf("%q", text.Excerpt(redact.New(spec.SecretsIn(strings.Fields(args[0]))...).String(args[0])))
	if spec.LooksSecret(args[0]) {
		name = "the argument, which looks like a secret without a name after it"
	}
	c := cause.Invalid(cause.Problem{
		What: fmt.Sprintf("cannot run %s: %v", name, err),
		Fix: "a single argument is run as a program, so empty the container's args in the pod template " +
			`("Arguments to pass to the command"); jnlp-launcher help lists the commands`,
	})
	c.Message = spec.MaskSecretLike(c.Message)
	fmt.Fprintln(os.Stderr, c)
	if os.Getpid() == 1 {
		settings, _ := config.Load(config.ParseEnv(environ))
		_ = kube.WriteTerminationMessage(settings.TerminationLog, c) // the log has the same words
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		return exitCannotRun
	}
	return exitNotFound
}

// askAgent runs the agent with -help or -version alone, since its usage text
// shows every value that it was given.
func askAgent(option string, env config.Env) int {
	agent := spec.Preview(nil, env, "")
	if _, err := agent.Java.Path(); err != nil {
		return fail(explain.NoJava(agent.Java, err))
	}
	return execute(append(agent.Java.Args(), "-jar", agent.Java.Jar.Value, option), agent.Env.Pairs())
}
