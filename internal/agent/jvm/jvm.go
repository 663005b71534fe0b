// Package jvm runs the agent's JVM, and relays and reads its output.
package jvm

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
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
	// Options come before the user's own.
	Options []string
	// Emit gets the events of the agent's log.
	Emit func(agentlog.Event)
}

// Process is one run of Java.
type Process struct {
	child   *signals.Child
	streams []*stream
	parser  *agentlog.Parser
}

// Start starts Java.
func Start(c Config) (*Process, error) {
	java := c.Agent.Java
	path, err := java.Path()
	if err != nil {
		return nil, err
	}
	p, files := &Process{parser: agentlog.NewParser(c.Agent.Name.Value, c.Emit)}, []*os.File{os.Stdin}
	for _, sink := range []*logging.Sink{c.Log.Stdout, c.Log.Stderr} {
		from, to, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer to.Close()
		files = append(files, to)
		p.streams = append(p.streams, newStream(from, func(data []byte) { c.Log.Relay(sink, data) }, c.Agent.Secrets, p.parser.Stream()))
	}
	p.child, err = c.Init.Start(signals.Command{
		Path: path, Args: slices.Concat(java.Args(c.Options...), c.Command.Args), Env: c.Agent.Env.Pairs(), Files: files, Main: true,
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Wait returns the JVM's exit status, after the last event of its log.
func (p *Process) Wait() (code int, killedBy syscall.Signal) {
	code, killedBy = p.child.Status()
	p.CatchUp(lastReadLimit) // not to the end of the pipe, which a build's daemon may hold open
	p.parser.Close(code)
	return code, killedBy
}

// Connection returns a watch on the JVM's sockets, which has noted none yet.
func (p *Process) Connection(agent *spec.Agent) *Connection {
	return &Connection{agent: agent, root: p.child.PID()}
}

// Terminate sends SIGTERM to the JVM alone: a build's processes share its process group.
func (p *Process) Terminate() {
	p.child.Signal(syscall.SIGTERM)
}

// Stop ends a JVM that another will replace.
func (p *Process) Stop() {
	// A wrapper script that does not exec would leave its JVM behind, beside the next one.
	isJava := func(p proc.Process) bool { return p.Name == "java" }
	if child, found := proc.Find(p.child.PID()); found && child.Parent == os.Getpid() && proc.ProcMatchesNamespace() && !isJava(child) {
		if below := proc.Descendants(child.PID); slices.ContainsFunc(below, isJava) {
			_ = syscall.Kill(below[slices.IndexFunc(below, isJava)].PID, syscall.SIGKILL) // it may be gone
		}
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
