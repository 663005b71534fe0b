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
	// introduce logs which Java and which jar run. It does so once.
	introduce func()
}

// useAgent makes a configuration the one for the next JVM.
func (r *runner) useAgent(agent *spec.Agent) {
	r.agent = agent
	r.configured = true
	s := r.services
	r.java = javaLaunch{
		tuning:    sync.OnceValue(func() []string { return s.findTuning(agent.Java) }),
		introduce: sync.OnceFunc(func() { s.logJava(agent) }),
	}
}

func (s *services) findTuning(java spec.Java) []string {
	options, why := archive.Options(java)
	if why != "" {
		s.log.Info().Msg("not using the start-up archive: " + why)
	}
	return options
}

func (r *runner) startJVM(e effect.StartJVM) {
	r.jvm = jvm.New()
	go r.runJVM(r.jvm, e, r.agent, r.java)
}

// runJVM starts a JVM, and follows it to its exit.
func (s *services) runJVM(process *jvm.Process, e effect.StartJVM, agent *spec.Agent, launch javaLaunch) {
	var options []string
	if e.Tuned {
		options = launch.tuning()
	}
	launch.introduce()
	name := agent.Name.Value
	s.log.Info().Str("agent", name).Msgf("starting agent %q in %s mode", name, agent.Mode)
	// The JVM's lines must not overtake the news of its start.
	announced := make(chan struct{})
	err := process.Start(jvm.Config{
		Init:    s.init,
		Log:     s.log,
		Agent:   agent,
		Options: options,
		// An init such as tini -g sends the drain's SIGTERM to the whole process group.
		NewSession: s.settings.DrainTimeout > 0 && os.Getpid() != 1,
		Emit: func(logged event.Logged) {
			<-announced
			s.send(logged)
		},
	})
	if err != nil {
		s.send(event.JVMStartFailed{Cause: explain.NoJava(agent.Java, err)})
		return
	}
	s.followJVM(process, event.JVMStarted{Tuned: len(options) > 0}, announced)
}

// logJava says which Java runs, where the script could not, and what the jar is too old for.
func (s *services) logJava(agent *spec.Agent) {
	java := agent.Java
	if agent.IgnoresReconnectLimit() {
		s.log.Info().Msgf("remoting %s has no -noReconnectAfter, so the launcher keeps that limit itself",
			java.JarVersion())
	}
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
