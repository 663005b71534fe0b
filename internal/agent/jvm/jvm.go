// Package jvm runs the agent's JVM, and relays and reads its output.
package jvm

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/memfile"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

const (
	// killAfter is the time between SIGTERM and SIGKILL for a JVM that is replaced.
	killAfter = 5 * time.Second
	// lastReadLimit bounds the reading of a pipe that the JVM's children keep filling.
	lastReadLimit = 3 * time.Second
)

// Config describes one run of Java.
type Config struct {
	Init  *signals.Init
	Log   *logging.Log
	Agent *spec.Agent
	// Options are the launcher's own. They come before the user's.
	Options []string
	// NewSession keeps the JVM from the signals that are sent to the launcher's process group.
	NewSession bool
	// Emit gets the events of the agent's log.
	Emit func(event.Logged)
}

// Process is one run of Java.
//
// Its start reads files, and may hang with their volume. So the event loop has the Process before that is over.
type Process struct {
	// settled is closed once Start has returned. Until then no other field may be read.
	settled chan struct{}

	config Config
	// child is nil if Start has failed.
	child   *signals.Child
	sockets *socketReader
	pipes   []*os.File
	streams []*stream
	parser  *agentlog.Parser
	// optionsFile has no file if there are no options. A JVM that executes itself again reads it again.
	optionsFile memfile.File
	command     *spec.Command
}

// New returns a Process that is yet to be started.
func New() *Process {
	return &Process{settled: make(chan struct{})}
}

// Start starts Java. It must be called once.
func (p *Process) Start(c Config) error {
	defer close(p.settled)
	p.config = c
	if err := p.execute(); err != nil {
		p.releaseArguments()
		for _, pipe := range p.pipes {
			_ = pipe.Close() // nothing was written to it
		}
		return err
	}
	p.sockets = &socketReader{root: p.child.PID()}
	p.follow()
	return nil
}

func (p *Process) execute() error {
	agent := p.config.Agent
	path, err := agent.Java.Path()
	if err != nil {
		return err
	}
	p.command, err = agent.Command()
	if err != nil {
		return err
	}
	own, err := p.hideOptions()
	if err != nil {
		return err
	}
	files := []*os.File{os.Stdin}
	for range 2 {
		from, to, err := os.Pipe()
		if err != nil {
			return err
		}
		defer to.Close()
		p.pipes = append(p.pipes, from)
		files = append(files, to)
	}
	p.child, err = p.config.Init.Start(signals.Command{
		Path:    path,
		Args:    slices.Concat(agent.Java.Args(own...), p.command.Args),
		Env:     agent.Env.Pairs(),
		Files:   files,
		Main:    true,
		Session: p.config.NewSession,
	})
	return err
}

// releaseArguments closes the files in memory that Java's command line names.
func (p *Process) releaseArguments() {
	_ = p.optionsFile.Close() // there may be none
	if p.command != nil {
		p.command.Close()
	}
}

// hasStarted reports whether Start has succeeded by now.
func (p *Process) hasStarted() bool {
	select {
	case <-p.settled:
		return p.child != nil
	default:
		return false
	}
}

// onceStarted does something as soon as Java runs. It does not wait for that.
func (p *Process) onceStarted(action func()) {
	go func() {
		<-p.settled
		if p.child != nil {
			action()
		}
	}()
}

// hideOptions returns one argument in place of the launcher's own options, which a build's pkill -f could match.
// A variable such as JAVA_TOOL_OPTIONS would not do, since the JVMs of builds would inherit it.
func (p *Process) hideOptions() ([]string, error) {
	if len(p.config.Options) == 0 {
		return nil, nil
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var content []byte
	for _, option := range p.config.Options {
		content = fmt.Appendf(content, "\"%s\"\n", escape.Replace(option))
	}
	file, err := memfile.New("options", content)
	p.optionsFile = file
	return []string{"@" + file.Path}, err
}

// follow relays the JVM's two outputs, and reads them.
func (p *Process) follow() {
	log := p.config.Log
	agent := p.config.Agent
	p.parser = agentlog.NewParser(agent.Name.Value, p.emit)
	for i, sink := range []*logging.Sink{log.Stdout, log.Stderr} {
		relay := func(data []byte) { log.Relay(sink, data) }
		p.streams = append(p.streams, newStream(p.pipes[i], relay, agent.Secrets, p.parser.Stream()))
	}
}

// emit passes on an event of the log. If the event is about the connection, the sockets go with it.
func (p *Process) emit(e agentlog.Event) {
	agent := p.config.Agent
	logged := event.Logged{Kind: e.Kind, Cause: explain.Logged(agent, e)}
	switch e.Kind {
	case agentlog.Connected:
		logged.Sockets = p.sockets.atConnected()
		logged.Ports = route.New(agent).Ports(agent, e.Host, e.Port)
	case agentlog.Disconnected, agentlog.Attempting, agentlog.AttemptFailed, agentlog.BailedOut:
		logged.Sockets = p.sockets.recent()
	default:
	}
	p.config.Emit(logged)
}

// Sockets reads the JVM's sockets. If all of known are still established, it reads no others.
func (p *Process) Sockets(known []event.Socket) event.Sockets {
	if !p.hasStarted() {
		return event.Sockets{}
	}
	return p.sockets.read(known)
}

// Wait returns the JVM's exit status, after the last event of its log.
func (p *Process) Wait() (code int, killedBy syscall.Signal) {
	code, killedBy = p.child.Status()
	p.releaseArguments()
	p.CatchUp(lastReadLimit) // not to the end of the pipe, which a build's daemon may hold open
	p.parser.Close(code)
	return code, killedBy
}

// Terminate sends SIGTERM to the JVM alone: a build's processes share its process group.
func (p *Process) Terminate() {
	p.onceStarted(func() { p.child.Signal(syscall.SIGTERM) })
}

// Stop ends a JVM that another will replace.
func (p *Process) Stop() {
	p.onceStarted(func() {
		// A wrapper script that does not exec would leave its JVM behind, next to the new one.
		if java := findJVM(p.child.PID()); java != p.child.PID() {
			_ = syscall.Kill(java, syscall.SIGKILL) // it may be gone
		}
		p.child.Signal(syscall.SIGTERM)
		time.AfterFunc(killAfter, func() { p.child.Signal(syscall.SIGKILL) })
	})
}

// CatchUp waits, for at most limit, until all that the JVM has written is parsed.
func (p *Process) CatchUp(limit time.Duration) {
	if !p.hasStarted() {
		return
	}
	deadline := time.Now().Add(limit)
	for _, stream := range p.streams {
		stream.catchUp(deadline)
	}
}

// AwaitOutput lets the last of the JVM's output through.
func (p *Process) AwaitOutput() {
	if !p.hasStarted() {
		return
	}
	for _, stream := range p.streams {
		select {
		case <-stream.ended:
		case <-time.After(idleAfter):
		}
	}
}
