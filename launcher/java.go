package launcher

import (
	"os"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/archive"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

// flushLimit is how long a signal waits for lines that the JVM wrote before it.
const flushLimit = 250 * time.Millisecond

// javaLaunch is what all JVMs of one configuration share.
type javaLaunch struct {
	// tuning returns the launcher's own options for a faster start. It works them out once.
	tuning func() []string
	// command is nil until the first start.
	command *spec.Command
}

// useAgent makes a configuration the one for the next JVM.
func (r *runner) useAgent(agent *spec.Agent) {
	r.agent = agent
	r.configured = true
	log := r.log
	r.java = javaLaunch{tuning: sync.OnceValue(func() []string {
		options, why := archive.Options(agent.Java)
		if why != "" {
			log.Info().Msg("not using the start-up archive: " + why)
		}
		return options
	})}
}

func (r *runner) startJVM(e effect.StartJVM) {
	var options []string
	if e.Tuned {
		options = r.java.tuning()
	}
	// The JVM's lines must not overtake the news of its start.
	announced := make(chan struct{})
	process, err := r.executeJava(options, announced)
	if err != nil {
		go r.send(event.JVMStartFailed{Cause: explain.NoJava(r.agent.Java, err)})
		return
	}
	r.jvm = process
	go r.followJVM(process, event.JVMStarted{Tuned: len(options) > 0}, announced)
}

func (r *runner) executeJava(options []string, announced <-chan struct{}) (*jvm.Process, error) {
	if err := r.prepareCommand(); err != nil {
		return nil, err
	}
	name := r.agent.Name.Value
	r.log.Info().Str("agent", name).Msgf("starting agent %q in %s mode", name, r.agent.Mode)
	send := r.send
	return jvm.Start(jvm.Config{
		Init:    r.init,
		Log:     r.log,
		Agent:   r.agent,
		Command: r.java.command,
		Options: options,
		// An init such as tini -g sends the drain's SIGTERM to the whole process group.
		NewSession: r.settings.DrainTimeout > 0 && os.Getpid() != 1,
		Emit: func(logged event.Logged) {
			<-announced
			send(logged)
		},
	})
}

func (r *runner) prepareCommand() error {
	if r.java.command != nil {
		return nil
	}
	command, err := r.agent.Command()
	if err != nil {
		return err
	}
	r.java.command = command
	r.logJava(r.agent.Java)
	for _, option := range command.Ignored {
		r.log.Info().Msgf("remoting %s has no %s, so the launcher keeps that limit itself", r.agent.Java.JarVersion(), option)
	}
	return nil
}

// logJava says which Java runs, where the script could not.
func (s *services) logJava(java spec.Java) {
	switch {
	case java.Replaced != "":
		s.log.Info().Msgf("using Java %d at %s, because %s", java.Release(), java.Program[0], java.Replaced)
	case java.ThroughShim:
		s.log.Info().Msgf("using the Java at %s (%s)", java.Program[0], java.ProgramSource)
	}
}

// followJVM tells of a JVM's start and of its exit.
func (s *services) followJVM(process *jvm.Process, started event.JVMStarted, announced chan<- struct{}) {
	before := cgroup.ReadMemory()
	s.send(started)
	close(announced)
	code, killedBy := process.Wait()
	memory := cgroup.ReadMemory()
	memory.OOMKills -= before.OOMKills
	s.send(event.JVMExited{
		Cause:     explain.Crash(code, killedBy, memory),
		NoOOMKill: memory.Counted && memory.OOMKills == 0,
	})
}

func (r *runner) terminateJVM() {
	if r.jvm != nil {
		r.jvm.Terminate()
	}
}

// flushLog takes nil if there has been no JVM.
func (s *services) flushLog(process *jvm.Process) {
	if process != nil {
		process.CatchUp(flushLimit)
	}
	s.send(event.LogFlushed{})
}

func (s *services) readSockets(process *jvm.Process, e effect.ReadSockets) {
	s.send(event.SocketsRead{Sockets: process.Sockets(e.Only)})
}
