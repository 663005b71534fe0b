package jvm

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
)

const (
	// Java writes a record at once, so after this pause the last one is whole.
	idleAfter = 100 * time.Millisecond
	pipeSize  = 64 << 10
)

// stream relays one output of the JVM, and reads the agent's state from it.
type stream struct {
	pipe  *os.File
	ended chan struct{}
	// busy is set from before a read until its bytes have been parsed.
	busy   atomic.Bool
	parser *agentlog.Stream
}

func newStream(pipe *os.File, relay func([]byte), secrets redact.Secrets, parser *agentlog.Stream) *stream {
	s := &stream{pipe: pipe, ended: make(chan struct{}), parser: parser}
	go s.copy(relay, secrets.Stream())
	return s
}

func (s *stream) copy(relay func([]byte), redactor *redact.Stream) {
	defer close(s.ended)
	defer s.pipe.Close()
	buffer := make([]byte, pipeSize)
	var clean []byte
	for {
		n, err := s.read(buffer)
		switch {
		case n > 0:
			clean = redactor.Append(clean[:0], buffer[:n])
			clean = redactor.EndLine(clean)
			relay(clean)
			_, _ = s.parser.Write(buffer[:n])
			_ = s.pipe.SetReadDeadline(time.Now().Add(idleAfter)) // any pipe takes one
		case errors.Is(err, os.ErrDeadlineExceeded):
			_ = s.pipe.SetReadDeadline(time.Time{})
			if s.unread() == 0 { // otherwise it was this process that paused
				relay(redactor.Idle(nil))
				s.parser.Idle()
			}
		default:
			relay(redactor.Close(nil))
			s.busy.Store(false)
			return
		}
		s.busy.Store(false)
	}
}

// read is Read, but sets busy before the bytes leave the pipe.
func (s *stream) read(buffer []byte) (n int, err error) {
	raw, err := s.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	err = raw.Read(func(fd uintptr) bool {
		s.busy.Store(true)
		var failed error
		for n, failed = unix.Read(int(fd), buffer); errors.Is(failed, unix.EINTR); {
			n, failed = unix.Read(int(fd), buffer)
		}
		empty := errors.Is(failed, unix.EAGAIN)
		s.busy.Store(!empty)
		return !empty
	})
	return n, err
}

// unread counts the bytes in the pipe. A closed one has none.
func (s *stream) unread() (n int) {
	if raw, err := s.pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	}
	return n
}

// catchUp waits until all that has been written has been parsed.
func (s *stream) catchUp(deadline time.Time) {
	for (s.unread() > 0 || s.busy.Load()) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}
