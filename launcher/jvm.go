package launcher

import (
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cgroup"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/verdict"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

const (
	// stopPatience is the time between SIGTERM and SIGKILL for a JVM that is replaced.
	stopPatience = 5 * time.Second
	// A JVM that dies later than this has not died of its start-up archive.
	archiveSuspicion = 10 * time.Second
)

// jvm is one run of Java.
type jvm struct {
	child   *signals.Child
	streams []*stream
	started time.Time
	// suspect is set while the start-up archive would be to blame for its death.
	suspect atomic.Bool
}

// start starts a JVM, or returns why none can start.
func (s *supervisor) start() cause.Cause {
	java := s.agent.Java
	path, err := java.Path()
	if err == nil && s.command == nil {
		err = s.prepareCommand()
	}
	if err != nil {
		return explain.NoJava(java, err)
	}
	archive := s.archive()
	j := &jvm{started: time.Now()}
	j.suspect.Store(len(archive) > 0)
	files := []*os.File{os.Stdin}
	for _, sink := range []*logging.Sink{s.log.Stdout, s.log.Stderr} {
		from, to, err := os.Pipe()
		if err != nil {
			return explain.NoJava(java, err)
		}
		defer to.Close()
		files = append(files, to)
		j.streams = append(j.streams, newStream(from, sink, s.agent.Secrets, func(news remoting.News) { s.tell(j, news) }))
	}
	s.log.Info().Msgf("starting agent %q in %s mode", s.agent.Name.Value, s.agent.Mode)
	j.child, err = s.init.Start(signals.Command{
		Path: path, Args: slices.Concat(java.Args(archive...), s.command.Args), Env: s.childEnv.Pairs(), Files: files, Main: true,
	})
	if err != nil {
		return explain.NoJava(java, err)
	}
	s.jvm = j
	go s.await(j)
	return cause.Cause{}
}

func (s *supervisor) prepareCommand() (err error) {
	if s.command, err = s.agent.Command(); err != nil {
		return err
	}
	for _, option := range s.command.Ignored {
		s.log.Info().Msgf("remoting %s has no %s, so the launcher keeps that limit itself", s.agent.Java.JarVersion(), option)
	}
	return nil
}

func (s *supervisor) tell(j *jvm, news remoting.News) {
	event := verdict.Event{Kind: verdict.Logged, News: news.Kind}
	switch news.Kind {
	case remoting.AttemptFailed, remoting.Incompatible:
		event.Cause = explain.Fault(s.agent, news.Fault)
	default:
		j.suspect.Store(false)
	}
	s.send(event)
}

// await tells of the JVM's exit, after the last of its output.
func (s *supervisor) await(j *jvm) {
	before := cgroup.ReadMemory()
	s.member.Update(func(r *podstate.Record) { r.MemoryLimit = before.Limit })
	code, killedBy := j.child.Status()
	for _, stream := range j.streams {
		stream.exited(code)
	}
	memory := cgroup.ReadMemory()
	memory.OOMKills -= before.OOMKills
	s.send(verdict.Event{Kind: verdict.Exited, Cause: explain.Crash(code, killedBy, memory)})
}

// stop signals the JVM alone: a build's processes share its process group.
func (j *jvm) stop() {
	j.suspect.Store(false)
	// A wrapper script that does not exec would leave its JVM behind, beside the next one.
	isJava := func(p proc.Process) bool { return p.Name == "java" }
	if child, found := proc.Find(j.child.PID()); found && child.Parent == os.Getpid() && proc.Ours() && !isJava(child) {
		if below := proc.Descendants(child.PID); slices.ContainsFunc(below, isJava) {
			_ = syscall.Kill(below[slices.IndexFunc(below, isJava)].PID, syscall.SIGKILL) // it may be gone
		}
	}
	j.child.Signal(syscall.SIGTERM)
	time.AfterFunc(stopPatience, func() { j.child.Signal(syscall.SIGKILL) })
}

func (j *jvm) blamesArchive(crash cause.Cause) bool {
	return j.suspect.Load() && crash.Status != 0 && time.Since(j.started) < archiveSuspicion
}

func (j *jvm) caughtUp() bool {
	return !slices.ContainsFunc(j.streams, func(s *stream) bool { return !s.caughtUp() })
}

// awaitOutput lets the last of the JVM's output through, ahead of the cause.
func (j *jvm) awaitOutput() {
	for _, stream := range j.streams {
		select {
		case <-stream.ended:
		case <-time.After(idleAfter):
		}
	}
}
