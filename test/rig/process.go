package rig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

// Patience is how long a test waits for a condition. It is no measure of speed.
const Patience = 90 * time.Second

// Env returns the variables of an agent container, with all its files in dir.
func Env(dir string) []string {
	return []string{
		"PATH=" + Bin("") + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0",
		"JENKINS_URL=http://jenkins:8080/", "JENKINS_AGENT_NAME=" + standin.Name, "JENKINS_SECRET=" + standin.Secret,
		"JENKINS_AGENT_WORKDIR=" + dir + "/agent", "JENKINS_AGENT_FILE=" + Bin("agent.jar"),
		"LAUNCHER_TERMINATION_LOG=" + dir + "/termination", "LAUNCHER_SERVICE_ACCOUNT_DIR=" + dir + "/account",
	}
}

// Container returns a command that is PID 1 of new namespaces. args may start
// with the flags of container.Enter.
func Container(env []string, args ...string) *exec.Cmd {
	if !Sandboxed() {
		panic("a container must run in a sandbox")
	}
	cmd := exec.Command(Bin("standin"), append([]string{"container"}, args...)...)
	cmd.Env = env
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWUTS}
	return cmd
}

// Exec returns a command that enters a container, as kubectl exec does.
func (p *Process) Exec(env []string, args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(p.Process.Pid), "--pid", "--mount", "--uts", "--wd", "setsid", "--wait"}, args...)...)
	cmd.Env = env
	return cmd
}

// Process is a running command and its output.
type Process struct {
	*exec.Cmd
	done chan struct{}

	mu             sync.Mutex
	all            []byte
	stdout, stderr []byte
	read           int // how far Await has come
	changed        chan struct{}
}

type recorder struct {
	p     *Process
	into  *[]byte
	lines *text.Lines
}

func (r recorder) Write(data []byte) (int, error) {
	r.p.mu.Lock()
	defer r.p.mu.Unlock()
	*r.into, r.p.all = append(*r.into, data...), append(r.p.all, data...)
	close(r.p.changed)
	r.p.changed = make(chan struct{})
	return r.lines.Write(data)
}

// Start starts cmd, and records each output that it has no writer for.
func Start(cmd *exec.Cmd) (*Process, error) {
	return Watch(cmd, func(string) {})
}

// Watch is Start, and passes each line to see before Await can find it.
func Watch(cmd *exec.Cmd, see func(line string)) (*Process, error) {
	p := &Process{Cmd: cmd, done: make(chan struct{}), changed: make(chan struct{})}
	for writer, into := range map[*io.Writer]*[]byte{&cmd.Stdout: &p.stdout, &cmd.Stderr: &p.stderr} {
		if *writer == nil {
			*writer = recorder{p, into, &text.Lines{Limit: 4096, Each: func(line []byte) { see(string(line)) }}}
		}
	}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // Exit has the status
	}()
	return p, nil
}

// Output returns what the process has written so far.
func (p *Process) Output() (stdout, stderr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.stdout), string(p.stderr)
}

// Log returns both outputs, in the order of their arrival.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.all)
}

// Await waits for output that matches, after that of the last Await.
func (p *Process) Await(pattern string) error {
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return err
	}
	for timeout := time.After(Patience); ; {
		running := p.Running()
		p.mu.Lock()
		found, changed := re.FindIndex(p.all[p.read:]), p.changed
		if found != nil {
			p.read += found[1]
		}
		p.mu.Unlock()
		switch {
		case found != nil:
			return nil
		case !running:
			return fmt.Errorf("it exited with %d, and never printed %q:\n%s", p.code(), pattern, p.Log())
		}
		select {
		case <-changed:
		case <-p.done:
		case <-timeout:
			return fmt.Errorf("it has not printed %q:\n%s", pattern, p.Log())
		}
	}
}

// Running reports whether the process has not exited.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Exit waits for the exit code, as a shell would give it.
func (p *Process) Exit() (int, error) {
	select {
	case <-p.done:
	case <-time.After(Patience):
		return 0, errors.New("it has not exited:\n" + p.Log())
	}
	if regexp.MustCompile(`(?m)DATA RACE|^panic: |^fatal error: `).MatchString(p.Log()) {
		return 0, errors.New("the Go runtime complains:\n" + p.Log())
	}
	return p.code(), nil
}

// Exits waits for an exit code, and fails on another.
func (p *Process) Exits(want int) error {
	code, err := p.Exit()
	if err == nil && code != want {
		err = fmt.Errorf("it exited with %d, not %d:\n%s", code, want, p.Log())
	}
	return err
}

func (p *Process) code() int {
	if status, _ := p.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.Process.Signal(signal)
}

// Stop kills the process, and waits until it is gone.
func (p *Process) Stop() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Eventually waits until a condition returns no error.
func Eventually(condition func() error) error {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err := condition(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
