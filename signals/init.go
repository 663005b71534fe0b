// Package signals does the work of PID 1: it receives signals, starts
// children and collects every exit status.
//
// A status can be collected only once, so a program that calls New must start
// all its children through Init.Start, and never wait for one in another way.
package signals

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Init is the one reaper of a process.
type Init struct {
	stopping    context.Context
	signal      syscall.Signal // set before stopping ends
	interrupted chan struct{}

	// mu is held from fork to the record of the pid, and from wait4 to its
	// removal. So no status is lost, and no recycled pid gets a signal.
	mu       sync.Mutex
	children map[int]*Child
}

// New starts to reap and to receive signals. Where this process is not PID 1
// it becomes a subreaper, so that orphans stay its descendants.
func New() *Init {
	stopping, signalled := context.WithCancel(context.Background())
	in := &Init{stopping: stopping, interrupted: make(chan struct{}), children: map[int]*Child{}}
	// Each kind has a channel of its own, or a burst of SIGCHLD could crowd out SIGTERM.
	stop, exited, relayed := make(chan os.Signal, 3), make(chan os.Signal, 1), make(chan os.Signal, 8)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	signal.Notify(exited, unix.SIGCHLD)
	signal.Notify(relayed, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2)
	// A closed log must not be fatal. Children would inherit an ignored SIGPIPE, so it is caught.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	if os.Getpid() != 1 {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, init reaps the orphans
	}

	go func() {
		in.signal, _ = (<-stop).(syscall.Signal)
		signalled()
		for sig := os.Signal(in.signal); sig == unix.SIGTERM; {
			sig = <-stop
		}
		close(in.interrupted)
	}()
	go func() {
		for {
			in.reap() // first for the children of a shell that executed us
			<-exited
		}
	}()
	go func() {
		for sig := range relayed {
			in.relay(sig)
		}
	}()
	go reserveThreads()
	return in
}

// Context ends with the first SIGTERM, SIGINT or SIGHUP.
func (in *Init) Context() context.Context {
	return in.stopping
}

// Interrupted is closed by SIGINT or SIGHUP, also after a SIGTERM.
func (in *Init) Interrupted() <-chan struct{} {
	return in.interrupted
}

// Signal returns the signal that ended Context, or 0 if there was none yet.
func (in *Init) Signal() syscall.Signal {
	if in.stopping.Err() == nil {
		return 0
	}
	return in.signal
}

// reap collects until nothing is left, because signals merge.
func (in *Init) reap() {
	for {
		in.mu.Lock()
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if child := in.children[pid]; child != nil {
			delete(in.children, pid)
			child.status = status
			close(child.done)
		}
		in.mu.Unlock()
		if pid <= 0 && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func (in *Init) relay(sig os.Signal) {
	number, _ := sig.(syscall.Signal)
	in.mu.Lock()
	defer in.mu.Unlock()
	for pid, child := range in.children {
		if child.command.Main {
			_ = syscall.Kill(pid, number) // it may have become another user's
		}
	}
}

// Command describes a child.
type Command struct {
	// Path is the program; Args starts with its name.
	Path      string
	Args, Env []string
	// Files are the child's descriptors, from 0 on.
	Files []*os.File
	// Group puts the child in a process group of its own, which signals then go to.
	Group bool
	// Session puts the child in a session of its own. A signal to this process's group then misses it.
	// Unlike with Group, it is not stopped if it touches the terminal.
	Session bool
	// Main passes SIGQUIT, SIGUSR1 and SIGUSR2 on to the child.
	Main bool
}

// Child is a process that Start made.
type Child struct {
	init    *Init
	command Command
	pid     int
	done    chan struct{}
	status  syscall.WaitStatus
}

// Start runs a program. Like a shell, it gives a script with no "#!" to /bin/sh.
func (in *Init) Start(command Command) (*Child, error) {
	attr := &syscall.ProcAttr{Env: command.Env, Sys: &syscall.SysProcAttr{Setpgid: command.Group && !command.Session, Setsid: command.Session}}
	for _, file := range command.Files {
		attr.Files = append(attr.Files, file.Fd())
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	pid, err := syscall.ForkExec(command.Path, command.Args, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", command.Path}, command.Args[1:]...), attr)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	child := &Child{init: in, command: command, pid: pid, done: make(chan struct{})}
	in.children[pid] = child
	return child, nil
}

// PID returns the child's process ID, which means another process once Done is closed.
func (c *Child) PID() int {
	return c.pid
}

// Done is closed when the child has exited.
func (c *Child) Done() <-chan struct{} {
	return c.done
}

// Status waits for the child. It returns its exit code as a shell would, and
// the signal that killed it, if one did.
func (c *Child) Status() (code int, killedBy syscall.Signal) {
	<-c.done
	if c.status.Signaled() {
		return 128 + int(c.status.Signal()), c.status.Signal()
	}
	return c.status.ExitStatus(), 0
}

// Signal sends sig to the child, unless it has exited.
func (c *Child) Signal(sig syscall.Signal) {
	c.init.mu.Lock()
	defer c.init.mu.Unlock()
	if c.init.children[c.pid] != c {
		return
	}
	target := c.pid
	if c.command.Group {
		target = -target
	}
	_ = syscall.Kill(target, sig) // it may have become another user's
}
