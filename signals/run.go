package signals

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"
)

// lastOutput bounds the wait for the end of a child's output, which a daemon
// that it left behind may hold open.
const lastOutput = 100 * time.Millisecond

// Run runs a command in a process group of its own and returns its exit code.
// When ctx ends, it kills the group and returns ctx's error.
//
// Standard output and standard error go to output, which is closed when the
// last process lets go of them. That may be after Run has returned. Any files
// of the command follow from descriptor 3 on.
func (in *Init) Run(ctx context.Context, command Command, output io.WriteCloser) (int, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	defer null.Close()
	from, to, err := os.Pipe()
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer output.Close()
		defer from.Close()
		_, _ = io.Copy(output, from) // a writer that fails has had enough
	}()

	command.Group = true
	command.Files = append([]*os.File{null, to, to}, command.Files...)
	child, err := in.StartContext(ctx, command)
	_ = to.Close()
	if err != nil {
		return 0, err
	}
	code := 0
	select {
	case <-child.Done():
		code, _ = child.Status()
	case <-ctx.Done():
		child.Signal(syscall.SIGKILL)
		err = ctx.Err()
	}
	select {
	case <-copied:
	case <-time.After(lastOutput):
	}
	return code, err
}
