package jvm_test

import (
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The event loop may end a JVM whose start has not returned. None of its calls may wait for that start.
func TestASignalBeforeTheStartReachesJava(t *testing.T) {
	t.Parallel()
	if !rig.Sandbox(t) {
		return
	}
	process := jvm.New()
	process.Terminate()
	process.CatchUp(time.Hour)
	process.AwaitOutput()

	// sh takes the agent's options for its own arguments. Left alone, it exits with 0.
	agent := spec.Preview(nil, config.Env{"JENKINS_JAVA_BIN": "sh -c sleep${IFS}60", "PATH": "/usr/bin:/bin"}, "")
	settings, _ := config.Load(nil)
	err := process.Start(jvm.Config{
		Init:  signals.New(),
		Log:   logging.New(io.Discard, io.Discard, settings.LogFormat, settings.LogLevel),
		Agent: agent,
		Emit:  func(event.Logged) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	if code, killedBy := process.Wait(); killedBy != syscall.SIGTERM {
		t.Errorf("it exits with %d", code)
	}
}
