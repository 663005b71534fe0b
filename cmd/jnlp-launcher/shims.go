package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/launcher"
)

// A shim is the launcher under another program's name. It takes that program's arguments, and returns an exit code.
type shim func(args []string, title commandLine) int

func shims() map[string]shim {
	all := map[string]shim{"java": asJava, "cat": asCat, "sleep": asSleep, "tail": asTail}
	for _, name := range spec.JDKTools() {
		all[name] = func(args []string, _ commandLine) int { return asJDKTool(name, args) }
	}
	return all
}

// shimEnv returns the variables of a shim of the JDK.
// A script that has found the shim on PATH means the next Java there, whatever JAVA_HOME says.
func shimEnv() config.Env {
	env := config.ParseEnv(os.Environ())
	if !strings.Contains(os.Args[0], "/") {
		env["JENKINS_JAVA_BIN"] = "java"
	}
	return env
}

// asJava supervises the agent that an image's script starts. For anything else it is the real Java.
func asJava(args []string, title commandLine) int {
	env := shimEnv()
	underLauncher := slices.ContainsFunc(proc.Ancestors(), proc.Process.IsLauncher)
	if spec.RunsAgent(args, env, os.Getpid() == 1) && !proc.InBuild(env) && !underLauncher {
		title.showAgent()
		return launcher.Java(args, agentEnviron(env))
	}
	java := spec.RealJava(args, env)
	if _, err := java.Path(); err != nil {
		return fail(explain.NoJava(java, err))
	}
	return execute(append(java.Program, args...), java.Environ(env).Pairs())
}

// asJDKTool is the real tool, for a script that looks for it beside $JENKINS_JAVA_BIN.
func asJDKTool(name string, args []string) int {
	env := shimEnv()
	java := spec.RealJava(nil, env)
	path, err := java.Tool(name, env)
	if err != nil {
		fmt.Fprintf(os.Stderr, "jnlp-launcher: cannot find %s beside %s or on PATH\n", name, java.Program[0])
		return exitNotFound
	}
	return execute(append([]string{path}, args...), java.Environ(env).Pairs())
}

func asCat(args []string, title commandLine) int {
	if len(args) > 0 {
		return misuse("this cat only keeps a container running, and takes no arguments")
	}
	title.showSidecar()
	return launcher.Sidecar(nil, os.Environ())
}

func asSleep(args []string, title commandLine) int {
	duration, ok := config.ParseSleep(args)
	if !ok {
		return misuse("sleep takes a duration, such as 99d or infinity")
	}
	title.showSidecar()
	return launcher.Sleep(duration, os.Environ())
}

func asTail(args []string, title commandLine) int {
	if !slices.Equal(args, []string{"-f", "/dev/null"}) {
		return misuse("this tail only keeps a container running, and takes just -f /dev/null")
	}
	title.showSidecar()
	return launcher.Sidecar(nil, os.Environ())
}
