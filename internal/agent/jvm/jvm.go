// Package jvm runs the agent's JVM, and relays and reads its output.
package jvm

import (
	"errors"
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
	Init    *signals.Init
	Log     *logging.Log
	Agent   *spec.Agent
	Command *spec.Command
	// Options are the launcher's own. They come before the user's.
	Options []string
	// NewSession keeps the JVM from the signals that are sent to the launcher's process group.
	NewSession bool
	// Emit gets the events of the agent's log.
	Emit func(event.Logged)
}

// Process is one run of Java.
type Process struct {
	config  Config
	child   *signals.Child
	sockets *socketReader
	pipes   []*os.File
	streams []*stream
	parser  *agentlog.Parser
	// optionsFile has no file if there are no options. A JVM that executes itself again reads it again.
	optionsFile memfile.File
}

// Start starts Java.
func Start(c Config) (*Process, error) {
	java := c.Agent.Java
	path, err := java.Path()
	if err != nil {
		return nil, err
	}
	p := &Process{config: c}
	own, err := p.hideOptions()
	if err != nil {
		return nil, err
	}
	files := []*os.File{os.Stdin}
	for range 2 {
		from, to, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer to.Close()
		p.pipes = append(p.pipes, from)
		files = append(files, to)
	}
	p.child, err = c.Init.Start(signals.Command{
		Path:    path,
		Args:    slices.Concat(java.Args(own...), c.Command.Args),
		Env:     c.Agent.Env.Pairs(),
		Files:   files,
		Main:    true,
		Session: c.NewSession,
	})
	if err != nil {
		p.optionsFile.Close()
		return nil, errors.Join(err, p.pipes[0].Close(), p.pipes[1].Close())
	}
	p.sockets = &socketReader{root: p.child.PID()}
	p.follow()
	return p, nil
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
	log, agent := p.config.Log, p.config.Agent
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
	return p.sockets.read(known)
}

// Wait returns the JVM's exit status, after the last event of its log.
func (p *Process) Wait() (code int, killedBy syscall.Signal) {
	code, killedBy = p.child.Status()
	p.optionsFile.Close()
	p.CatchUp(lastReadLimit) // not to the end of the pipe, which a build's daemon may hold open
	p.parser.Close(code)
	return code, killedBy
}

// Terminate sends SIGTERM to the JVM alone: a build's processes share its process group.
func (p *Process) Terminate() {
	p.child.Signal(syscall.SIGTERM)
}

// Stop ends a JVM that another will replace.
func (p *Process) Stop() {
	// A wrapper script that does not exec would leave its JVM behind, next to the new one.
	if java := findJVM(p.child.PID()); java != p.child.PID() {
		_ = syscall.Kill(java, syscall.SIGKILL) // it may be gone
	}
	p.Terminate()
	time.AfterFunc(killAfter, func() { p.child.Signal(syscall.SIGKILL) })
}

// CatchUp waits, for at most limit, until all that the JVM has written is parsed.
func (p *Process) CatchUp(limit time.Duration) {
	deadline := time.Now().Add(limit)
	for _, stream := range p.streams {
		stream.catchUp(deadline)
	}
}

// AwaitOutput lets the last of the JVM's output through.
func (p *Process) AwaitOutput() {
	for _, stream := range p.streams {
		select {
		case <-stream.ended:
		case <-time.After(idleAfter):
		}
	}
}
