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
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// Init is the one reaper of a process.
type Init struct {
	role      Role
	stopping  context.Context
	signalled context.CancelFunc
	// signal is set before stopping ends.
	signal      syscall.Signal
	firstSignal sync.Once
	interrupted chan struct{}
	interrupt   func()
	// exited has a value if a child may have exited.
	exited chan struct{}

	// mu is held from fork to the record of the pid, and from wait4 to its
	// removal. So no status is lost, and no recycled pid gets a signal.
	mu       sync.Mutex
	children map[int]*Child
}

// New is NewFor(ForAgent).
func New() *Init {
	return NewFor(ForAgent)
}

// NewFor starts to reap and to receive signals. A process calls it once.
// Where this process is not PID 1 it becomes a subreaper, so that orphans stay its descendants.
func NewFor(role Role) *Init {
	in := &Init{role: role, interrupted: make(chan struct{}), exited: make(chan struct{}, 1), children: map[int]*Child{}}
	in.stopping, in.signalled = context.WithCancel(context.Background())
	in.interrupt = sync.OnceFunc(func() { close(in.interrupted) })
	// A closed log must not be fatal. Children would inherit an ignored SIGPIPE, so it is caught.
	receive(append([]syscall.Signal{unix.SIGCHLD, unix.SIGPIPE}, stopSignals...), in.handle)
	if os.Getpid() != 1 {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, init reaps the orphans
	}
	go func() {
		for {
			in.reap() // first for the children of a shell that executed us
			<-in.exited
		}
	}()
	reserveThreads(role)
	return in
}

func (in *Init) handle(sig syscall.Signal, from sender) {
	switch sig {
	case unix.SIGCHLD:
		select {
		case in.exited <- struct{}{}:
		default:
		}
	case unix.SIGPIPE:
	default:
		in.act(in.role.action(sig, from, os.Getpid() == 1), sig)
	}
}

func (in *Init) act(what action, sig syscall.Signal) {
	switch what {
	case stop:
		in.firstSignal.Do(func() { in.signal = sig })
		in.signalled()
		if sig != unix.SIGTERM {
			in.interrupt()
		}
	case relay:
		in.relay(sig)
	}
}

// Context ends with the first signal that asks this process to stop.
func (in *Init) Context() context.Context {
	return in.stopping
}

// Interrupted is closed by any such signal but SIGTERM, also after a SIGTERM.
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

// relay passes a signal on. The kernel would not have given it to a PID 1 that has no handler for it.
func (in *Init) relay(sig syscall.Signal) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for pid, child := range in.children {
		if child.command.Main && (os.Getpid() != 1 || proc.Catches(pid, sig)) {
			_ = syscall.Kill(pid, sig) // it may have become another user's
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
	// Main makes this the child to which signals are passed on.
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
// If the program is on a volume that hangs, so does Start.
func (in *Init) Start(command Command) (*Child, error) {
	readHead(command.Path)
	return in.fork(command)
}

func (in *Init) fork(command Command) (*Child, error) {
	attr := &syscall.ProcAttr{
		Env: command.Env,
		Sys: &syscall.SysProcAttr{Setpgid: command.Group && !command.Session, Setsid: command.Session},
	}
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
