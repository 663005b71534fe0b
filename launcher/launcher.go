// Package launcher runs a launcher: an agent, a sidecar, or the cleanup command.
//
// It turns what happens into events for the event loop, and carries out the loop's effects.
// The loop decides whether and when a thing is done, and this package only how.
//
// Each exported function takes over the signals and the children of the process.
// So a program calls one of them, once, and exits with its result.
package launcher

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sampler"
)

// Version is the launcher's version, as the summary gives it.
var Version = "dev"

// Agent runs and supervises a Jenkins agent, cleans up, and returns the exit code.
// args are the agent's options, and environ is as os.Environ returns it.
func Agent(args, environ []string) int {
	return runAgent(invocation{role: record.Agent, args: args}, environ)
}

// Java is Agent for the arguments that an image's script gives to Java.
// Those are the JVM's options, the jar, and the agent's options.
// The script has already turned the variables into options, so they are not read again.
func Java(args, environ []string) int {
	return runAgent(invocation{role: record.Agent, args: args, fromScript: true}, environ)
}

func runAgent(called invocation, environ []string) int {
	r := newRunner(called, environ)
	config := r.loopConfig()
	config.Agent = r.agentConfig()
	config.Invalid = cause.Invalid(append(r.problems, r.agent.Problems...)...)
	if config.Invalid.Failed() {
		r.logWarnings(r.agent)
	}
	return r.run(config)
}

// Sidecar is PID 1 of a container next to the agent's.
// It runs command, if there is one, waits for the pod's end, cleans up, and returns the exit code.
func Sidecar(command, environ []string) int {
	return runSidecar(command, timer.Never(), environ)
}

// Sleep is a Sidecar without a command that also ends after a time, with 0, as sleep does.
func Sleep(duration time.Duration, environ []string) int {
	return runSidecar(nil, timer.At(time.Now().Add(duration)), environ)
}

func runSidecar(command []string, wakeUp timer.Timer, environ []string) int {
	r := newRunner(invocation{role: record.Sidecar, command: command}, environ)
	config := r.loopConfig()
	config.Sidecar = loop.SidecarConfig{
		HasCommand: len(command) > 0,
		WakeUp:     wakeUp,
		StepUser:   sampler.StepUser(),
	}
	if len(command) > 0 {
		config.Sidecar.Command = command[0]
	}
	return r.run(config)
}

// Cleanup removes the kind clusters and runs the hooks, now, and leaves all else running.
// It returns 0 if all of that succeeded.
func Cleanup(environ []string) int {
	r := newRunner(invocation{role: record.Cleanup}, environ)
	config := r.loopConfig()
	if config.Invalid.Failed() {
		r.log.Last(config.Invalid)
		return config.Invalid.ExitCode()
	}
	return r.run(config)
}
