package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/archive"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/command/check"
	"github.com/jnlp-launcher/jnlp-launcher/internal/command/install"
	"github.com/jnlp-launcher/jnlp-launcher/internal/command/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/launcher"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

type command struct {
	run            func(args []string, env config.Env) int
	takesArguments bool
}

func commands() map[string]command {
	return map[string]command{
		"sidecar":   {runSidecar, true},
		"check":     {runCheck, true},
		"install":   {runInstall, true},
		"status":    {runStatus, false},
		"report":    {runReport, true},
		"cleanup":   {runCleanup, false},
		"warm":      {runWarm, false},
		"version":   {runVersion, false},
		"--version": {runVersion, false},
		"help":      {help, true},
		"--help":    {help, true},
		"-h":        {help, true},
	}
}

func runSidecar(args []string, env config.Env) int {
	if duration, ok := config.ParseSleep(args); ok {
		return launcher.Sleep(duration, env.Pairs())
	}
	switch {
	case len(args) > 0 && args[0] == "--":
		args = args[1:]
	case len(args) > 0 && strings.HasPrefix(args[0], "-"):
		return misuse(fmt.Sprintf("sidecar has no option %q; write -- before its command", args[0]))
	}
	return launcher.Sidecar(args, env.Pairs())
}

func runCheck(args []string, env config.Env) int {
	options := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--json" || arg == "-json" })
	onlySettings := slices.Equal(options, []string{"--settings"})
	if !onlySettings && slices.ContainsFunc(options, isLongOption) {
		return misuse("check takes --json, and --settings or the agent's options, and nothing else that starts with --")
	}
	in := signals.New()
	var result check.Result
	if onlySettings {
		result = check.Settings(env)
	} else {
		result = check.Run(in, options, env)
	}
	if in.Signal() != 0 {
		return cause.Signal(in.Signal()).ExitCode()
	}
	if len(options) < len(args) {
		fmt.Print(result.JSON())
	} else {
		_, noTerminal := unix.IoctlGetTermios(int(os.Stdout.Fd()), unix.TCGETS)
		fmt.Print(result.Table(noTerminal == nil && env["NO_COLOR"] == "" && env["TERM"] != "dumb"))
	}
	return result.ExitCode
}

// isLongOption is false for the agent's options, and for a certificate in PEM.
func isLongOption(arg string) bool {
	return strings.HasPrefix(arg, "--") && !strings.HasPrefix(arg, "-----")
}

func runStatus(_ []string, env config.Env) int {
	settings, _ := config.Load(env) // the agent has reported any problem
	state, connected := state.At(settings.StateDir).Status()
	fmt.Println(state)
	if !connected {
		return 1
	}
	return 0
}

func runReport(args []string, env config.Env) int {
	settings, _ := config.Load(env) // the agent has reported any problem
	switch strings.Join(args, " ") {
	case "":
		fmt.Print(report.Text(report.Read(settings.StateDir)))
	case "--json", "-json":
		fmt.Print(report.JSON(report.Read(settings.StateDir)))
	default:
		return misuse("report takes only --json")
	}
	return 0
}

func runCleanup(_ []string, env config.Env) int {
	return launcher.Cleanup(env.Pairs())
}

func runInstall(args []string, _ config.Env) int {
	if len(args) != 1 || args[0] == "" || args[0][0] == '-' {
		return misuse("install takes one directory")
	}
	return printResult(install.Into(args[0]), "installed jnlp-launcher and its links in "+args[0])
}

func runWarm(_ []string, env config.Env) int {
	archive, err := archive.Make(signals.New(), env)
	return printResult(err, "wrote "+archive)
}

func printResult(err error, success string) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, "jnlp-launcher:", spec.MaskSecretLike(err.Error()))
		return 1
	}
	fmt.Println(success)
	return 0
}
