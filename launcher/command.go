package launcher

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// runCommand starts a sidecar's command, and tells of its exit.
func (s *services) runCommand() {
	child, err := s.startCommand()
	if err != nil {
		s.send(event.CommandStartFailed{Cause: cause.Invalid(cause.Problem{
			What: fmt.Sprintf("cannot run the sidecar's command %q: %v", s.command[0], err),
			Fix:  `correct what follows "sidecar --" in the container's command`,
		})})
		return
	}
	s.results <- result{child: child, event: event.CommandStarted{}}
	status, _ := child.Status()
	s.send(event.CommandExited{Status: status})
}

func (s *services) startCommand() (*signals.Child, error) {
	path, err := proc.LookPath(s.command[0])
	if err != nil {
		return nil, err
	}
	// This opens the cgroup's files, while the launcher is still in the container's own cgroup.
	cgroup.ReadMemory()
	env := maps.Clone(s.env)
	// Without this, docker-init in the dind image warns that it is not PID 1.
	env["TINI_SUBREAPER"] = cmp.Or(env["TINI_SUBREAPER"], "1")
	return s.init.StartContext(s.init.Context(), signals.Command{
		Path:  path,
		Args:  s.nest(),
		Env:   env.Pairs(),
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Main:  true,
		// The command must outlast a SIGTERM that an init such as tini -g sends to the whole process group.
		Session: s.position.PID != 1 && s.position.OwnContainer && policy.NotEntrypoint(s.role, s.position, nil) == "",
	})
}

// nest returns the command to run. It may change the namespaces of the calling thread.
// So it keeps that thread locked, and the thread ends with its goroutine.
func (s *services) nest() []string {
	if !s.settings.NestCgroups {
		return s.command
	}
	// This opens the node's cgroups, before nesting hides them.
	cgroup.OpenNode()
	runtime.LockOSThread()
	nested, err := cgroup.Nest(s.command)
	if err != nil {
		s.log.Warn().Hint("LAUNCHER_NEST_CGROUPS needs a privileged container that runs dockerd").
			Msgf("cannot nest the daemon's cgroups: %v", err)
	}
	return nested
}

func (s *services) pingDaemon(ctx context.Context) {
	s.send(event.DaemonPinged{Up: kind.OwnDaemonIsUp(ctx, s.env)})
}

func (s *services) inspectDaemon(ctx context.Context) {
	s.send(kind.InspectOwnDaemon(ctx, s.env))
}

func (s *services) listCgroups() {
	s.send(event.CgroupsListed{Empty: cgroup.OpenNode().EmptyTrees()})
}

func (s *services) removeCgroups(ctx context.Context, e effect.RemoveCgroups) {
	s.send(cgroup.OpenNode().Remove(ctx, e.Trees))
}
