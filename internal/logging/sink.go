package logging

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// queueLimit is how much output may wait for a slow reader.
	queueLimit = 256 << 10
	// The launcher's own lines may use this much beyond it.
	ownReserve = 1 << 20
	// stallTimeout is how long a reader may take nothing before output is dropped.
	stallTimeout = 2 * time.Second
	// Small writes show whether a slow reader still makes progress.
	writeSize = 32 << 10
)

// Sink writes to a stream that may never be read. PID 1 must not hang on its
// log: it would miss SIGTERM, and it would stop reading the agent's state.
type Sink struct {
	out io.Writer

	mu       sync.Mutex
	queue    []byte
	spare    []byte
	writing  bool
	stuck    bool
	midLine  bool
	dropped  int
	progress chan struct{} // closed and replaced after each write
	notice   func(dropped int) []byte
}

// NewSink returns a sink that writes to out.
func NewSink(out io.Writer) *Sink {
	return &Sink{out: out, progress: make(chan struct{}), notice: func(dropped int) []byte {
		return fmt.Appendf(nil, "jnlp-launcher: %s\n", droppedMessage(dropped))
	}}
}

func droppedMessage(dropped int) string {
	return fmt.Sprintf("dropped %d bytes of output that nobody read", dropped)
}

// Relay queues a child's output. It waits for a slow reader, and drops the
// output when the reader has stopped.
func (s *Sink) Relay(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) >= queueLimit && !s.stuck {
		s.stuck = !s.await(stallTimeout)
	}
	s.add(data, queueLimit, false)
}

// Line queues a line of the launcher's own, at the start of a line. It never waits.
func (s *Sink) Line(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(line, queueLimit+ownReserve, true)
}

// Flush waits until all is written, but for at most limit.
func (s *Sink) Flush(limit time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	deadline := time.Now().Add(limit)
	for s.writing && time.Now().Before(deadline) {
		s.await(time.Until(deadline))
	}
}

func (s *Sink) add(data []byte, limit int, ownLine bool) {
	if len(data) == 0 {
		return
	}
	if len(s.queue) >= limit {
		s.dropped += len(data)
		return
	}
	if s.midLine && (ownLine || s.dropped > 0) {
		s.queue = append(s.queue, '\n')
	}
	if s.dropped > 0 {
		s.queue = append(s.queue, s.notice(s.dropped)...)
		s.dropped = 0
	}
	s.queue = append(s.queue, data...)
	s.midLine = data[len(data)-1] != '\n'
	if !s.writing {
		s.writing = true
		go s.drain()
	}
}

// await gives up the lock until the writer has made progress.
func (s *Sink) await(limit time.Duration) bool {
	progress := s.progress
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-progress:
		return true
	case <-time.After(limit):
		return false
	}
}

func (s *Sink) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 {
		batch := s.queue
		s.queue = s.spare[:0]
		for rest := batch; len(rest) > 0; {
			n := min(len(rest), writeSize)
			s.mu.Unlock()
			_, _ = s.out.Write(rest[:n]) // a broken log has nowhere to be reported
			s.mu.Lock()
			rest = rest[n:]
			s.stuck = false
			close(s.progress)
			s.progress = make(chan struct{})
		}
		s.spare = batch
	}
	s.writing = false
}
