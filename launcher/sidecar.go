package launcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// Sidecar is PID 1 of a container beside the agent's. It runs command, if there
// is one, waits for the pod's end, cleans up, and returns the exit code.
func Sidecar(command, environ []string) int {
	return runSidecar(command, nil, environ)
}

// Sleep is a Sidecar without a command that also ends after a time, with 0, as sleep does.
func Sleep(duration time.Duration, environ []string) int {
	return runSidecar(nil, time.After(duration), environ)
}

func runSidecar(command []string, slept <-chan time.Time, environ []string) int {
	l := newLauncher(policy.Sidecar, environ)
	own := l.explicitChoices()
	l.enterPod(record.Sidecar, record.Record{SelfDelete: own.SelfDelete, KindCleanup: own.KindCleanup, HasToken: l.hasToken()})

	end := ending{cause: cause.Invalid(l.problems...), command: command}
	if !end.cause.Failed() && len(command) > 0 {
		end.child, end.cause = l.startCommand(command)
	}
	if end.misconfigured = end.cause.Failed(); !end.misconfigured {
		l.log.Info().Msg("waiting for the pod's end")
		l.awaitEnd(&end, slept)
	}
	return l.shutDown(end)
}

// awaitEnd waits for a signal, for the command's exit, or for an agent's failure, and fills in the cause.
func (l *launcher) awaitEnd(end *ending, slept <-chan time.Time) {
	watching, done := context.WithCancel(l.init.Context())
	defer done()
	failed := make(chan cause.Cause, 1)
	if !l.visitor && l.settings.StateDir != "" {
		go func() { failed <- l.watchAgents(watching) }()
		if end.child != nil {
			go l.announceDaemon(watching)
		}
	} else {
		if !l.visitor {
			l.logAlone("there is no state directory")
		}
		go l.keepHouse(func() error { return nil })
	}
	var exited <-chan struct{}
	if end.child != nil {
		exited = end.child.Done()
	}
	select {
	case end.cause = <-failed:
	case <-exited:
		end.cause = cause.Cause{Reason: cause.Finished, Message: end.commandExited()}
	case <-slept:
		end.cause = cause.Cause{Reason: cause.Finished, Message: "the sidecar's time has passed"}
	case <-watching.Done():
	}
	if l.init.Signal() != 0 {
		end.cause, end.status = cause.Signalled(l.init.Signal()), nil
		l.drainWithAgent(end, exited)
	}
}

// commandExited notes the command's status, and words it.
func (end *ending) commandExited() string {
	status, _ := end.child.Status()
	end.status = &status
	return fmt.Sprintf("%s exited with status %d", end.command[0], status)
}

func (l *launcher) startCommand(command []string) (*signals.Child, cause.Cause) {
	l.checkMemory() // while the launcher is still in the container's own cgroup
	env := maps.Clone(l.env)
	env["TINI_SUBREAPER"] = cmp.Or(env["TINI_SUBREAPER"], "1") // docker-init, in the dind image, warns that it is not PID 1
	path, err := proc.LookPath(command[0])
	var child *signals.Child
	if err == nil {
		started := make(chan struct{})
		go func() {
			defer close(started)
			child, err = l.init.StartContext(l.init.Context(), signals.Command{
				Path: path, Args: l.nest(command), Env: env.Pairs(), Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Main: true,
			})
		}()
		<-started
	}
	if err != nil && l.init.Signal() == 0 {
		return nil, cause.Invalid(cause.Problem{
			What: fmt.Sprintf("cannot run the sidecar's command %q: %v", command[0], err),
			Fix:  `correct what follows "sidecar --" in the container's command`,
		})
	}
	return child, cause.Cause{}
}

// nest may change the namespaces of the calling thread, so it keeps that locked:
// the thread then ends with its goroutine.
func (l *launcher) nest(command []string) []string {
	if !l.settings.NestCgroups {
		return command
	}
	runtime.LockOSThread()
	nested, err := cgroup.Nest(command)
	if err != nil {
		l.log.Warn().Hint("LAUNCHER_NEST_CGROUPS needs a privileged container that runs dockerd").Msgf("cannot nest the daemon's cgroups: %v", err)
	}
	return nested
}
