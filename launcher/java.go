package launcher

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

// catchUpLimit is how long a signal waits for lines that the JVM wrote before it.
const catchUpLimit = 250 * time.Millisecond

// startJVM starts Java, and turns all that it does into events of the machine.
func (s *supervisor) startJVM() {
	agent := s.agent.Load()
	if agent != s.commandFor { // the archive is for the image's jar
		s.command, s.commandFor, s.archive = nil, agent, func() []string { return nil }
	}
	options := withContext(s.init.Context(), s.archive)
	s.connection = &jvm.Connection{}
	err := s.prepareCommand(agent)
	var started *jvm.Process
	if err == nil {
		s.log.Info().Str("agent", agent.Name.Value).Msgf("starting agent %q in %s mode", agent.Name.Value, agent.Mode)
		started, err = jvm.Start(jvm.Config{Init: s.init, Log: s.log, Agent: agent, Command: s.command, Options: options, Emit: s.logged})
	}
	if err != nil {
		s.handle(supervise.Event{Kind: supervise.StartFailed, Cause: explain.NoJava(agent.Java, err)})
		return
	}
	s.jvm, s.connection = started, started.Connection(agent)
	if len(options) > 0 {
		s.handle(supervise.Event{Kind: supervise.StartedWithArchive})
	}
	go s.awaitExit(started)
}

func (s *supervisor) prepareCommand(agent *spec.Agent) (err error) {
	if s.command != nil {
		return nil
	}
	if s.command, err = agent.Command(); err != nil {
		return err
	}
	for _, option := range s.command.Ignored {
		s.log.Info().Msgf("remoting %s has no %s, so the launcher keeps that limit itself", agent.Java.JarVersion(), option)
	}
	return nil
}

func (s *supervisor) logged(e agentlog.Event) {
	logged := supervise.LogEvent(s.agent.Load(), e)
	logged.NewJar = bool(s.settings.FetchJar) && e.Fault.Kind == agentlog.TooOld
	s.deliver(event{logged, e.Host, e.Port})
}

// withSocket adds what the kernel says of the connection.
func (s *supervisor) withSocket(e event) supervise.Event {
	if e.Socket = s.connection.State(); e.Log == agentlog.Connected {
		ctx := s.init.Context()
		if s.machine.Draining() {
			ctx = s.watching
		}
		e.Watched = s.connection.Note(ctx, e.host, e.port)
		s.log.Debug().Msgf("the connection's socket is found: %t", e.Watched)
	}
	return e.Event
}

func (s *supervisor) awaitExit(p *jvm.Process) {
	before := s.checkMemory()
	s.member.Update(func(r *record.Record) { r.MemoryLimit = before.Limit })
	code, killedBy := p.Wait()
	memory := s.checkMemory()
	memory.OOMKills -= before.OOMKills
	s.send(supervise.Event{Kind: supervise.Exited, Cause: explain.Crash(code, killedBy, memory), NoOOMKill: memory.Counted && memory.OOMKills == 0})
}

func (s *supervisor) catchUp(p *jvm.Process) {
	if p != nil {
		p.CatchUp(catchUpLimit)
	}
	s.send(supervise.Event{Kind: supervise.CaughtUp})
}
