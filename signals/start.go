package signals

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

// headSize is how much of a program the kernel reads to tell how to run it.
const headSize = 256

// OutOfResources reports whether a child could not be started for lack of PIDs or memory, which may pass.
func OutOfResources(err error) bool {
	return errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM)
}

// StartContext is Start, but gives up on a volume that hangs when ctx ends.
// Until then it also tries again while resources are lacking.
func (in *Init) StartContext(ctx context.Context, command Command) (child *Child, err error) {
	read := make(chan struct{})
	go func() {
		readHead(command.Path)
		close(read)
	}()
	select {
	case <-read:
	case <-ctx.Done():
		return nil, fmt.Errorf("cannot start %s: %w", command.Path, ctx.Err())
	}
	_ = retry.Until(ctx, retry.Backoff(10*time.Millisecond, 250*time.Millisecond), func() error {
		child, err = in.fork(command)
		if OutOfResources(err) {
			return err
		}
		return nil
	})
	return child, err
}

// readHead reads what the kernel will need of a program, and of a script's interpreter.
//
// Go's runtime can neither interrupt execve nor collect garbage during it.
// So a volume that hangs there freezes the whole process. Here it holds up only one goroutine.
func readHead(path string) {
	line, isScript := strings.CutPrefix(firstLine(path), "#!")
	if words := strings.Fields(line); isScript && len(words) > 0 {
		firstLine(words[0])
	}
}

// firstLine returns "" for a file that cannot be read. Starting it tells why.
func firstLine(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, headSize)
	size, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:size]), "\n")
	return line
}
