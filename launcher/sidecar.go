package launcher

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// Sidecar is PID 1 of a container beside the agent's. It runs command, if there
// is one, waits for the pod's end, cleans up, and returns the exit code.
func Sidecar(command, environ []string) int {
	l := newLauncher(environ)
	own := l.ownChoices()
	_, noClient := l.account.Client()
	own.HasToken = noClient == nil
	l.enter(podstate.Sidecar, own)
	w := &watcher{launcher: l}

	c := cause.Invalid(l.problems...)
	var child *signals.Child
	if !c.Failed() && len(command) > 0 {
		child, c = l.startCommand(command)
	}
	if c.Failed() { // a sidecar's own fault is no reason to touch the clusters, or the pod
		s := l.beginShutdown(c)
		l.clean(s.cleaning, c.Reason, func() config.KindCleanup { return config.KindOff }, nil)
		s.stopAll()
		return s.finish()
	}

	l.log.Info().Msg("waiting for the pod's end")
	end, status := w.wait(child, command)
	s := l.beginShutdown(end.cause)
	l.clean(s.cleaning, end.cause.Reason, func() config.KindCleanup { return l.follow(w.open(l.others()), w.lastFollowed()).KindCleanup }, command)
	if child != nil {
		s.stopCommand(child)
	}
	s.stopAll()
	if !end.due() {
		end = w.overtaken()
	}
	switch {
	case !end.due():
	case s.cause.Reason == cause.Terminated:
		l.endOvertakenPod(end)
	default:
		l.endPod(end.id, end.cause, end.policy)
	}
	return max(s.finish(), status)
}

// wait returns what ends the sidecar, and the command's status if that is its exit.
func (w *watcher) wait(child *signals.Child, command []string) (end ending, status int) {
	watching, done := context.WithCancel(w.init.Context())
	defer done()
	abandoned := make(chan ending, 1)
	if !w.visitor && w.settings.StateDir != "" {
		go w.watch(watching, abandoned)
	}
	var exited <-chan struct{}
	if child != nil {
		exited = child.Done()
	}
	select {
	case end = <-abandoned:
	case <-exited:
		status, _ = child.Status()
		end.cause = cause.Cause{Reason: cause.Finished, Message: fmt.Sprintf("%s exited with status %d", command[0], status)}
	case <-watching.Done():
	}
	if w.init.Signal() != 0 {
		return ending{cause: w.signalled()}, 0
	}
	return end, status
}

func (l *launcher) startCommand(command []string) (*signals.Child, cause.Cause) {
	path, err := remoting.LookPath(command[0])
	var child *signals.Child
	if err == nil {
		started := make(chan struct{})
		go func() {
			defer close(started)
			child, err = l.init.Start(signals.Command{
				Path: path, Args: l.nest(command), Env: l.env.Pairs(), Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Main: true,
			})
		}()
		<-started
	}
	if err != nil {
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
		l.log.Warn().Str("hint", "LAUNCHER_NEST_CGROUPS needs a privileged container that runs dockerd").Msgf("cannot nest the daemon's cgroups: %v", err)
	}
	return nested
}

// stopCommand begins step 3. The command outlasts the other launchers' hooks,
// which may need its daemon, and then gets to stop its own children in order.
func (s *shutdown) stopCommand(child *signals.Child) {
	alive, exited := context.WithCancel(s.cleaning)
	defer exited()
	go func() {
		<-child.Done()
		exited()
	}()
	s.awaitPeers(alive, s.began, podstate.Cleaned)
	child.Signal(syscall.SIGTERM)
	deadline, _ := s.stopping.Deadline()
	select {
	case <-child.Done():
	case <-time.After(time.Until(deadline) / 4 * 3):
	}
}
