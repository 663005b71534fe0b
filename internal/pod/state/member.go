package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

// recordSize is written in full at the start, so that a verdict still fits
// after a build has filled the disk.
const recordSize = 16 << 10

// Member is this launcher's own file.
type Member struct {
	store *Store
	role  record.Role

	// mu is held while the volume is used, which may hang.
	mu sync.Mutex
	// id changes in its lower half whenever the file has to be made again.
	id   uint64
	file *os.File
	path string
	// written is what the file holds.
	written []byte
	left    bool
}

// Member returns an entry that nobody sees before Save.
func (s *Store) Member(role record.Role) *Member {
	return &Member{id: rand.Uint64() << 32, store: s, role: role}
}

// ID names this launcher's file, and so its run.
func (m *Member) ID() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.name()
}

func (m *Member) name() string {
	return fmt.Sprintf("%016x", m.id)
}

// Save publishes a record. It makes the file if that is not in place, as at first or after a build has wiped it.
func (m *Member) Save(own record.Record) error {
	content, err := json.Marshal(own)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.left {
		return errors.New("the launcher has left")
	}
	if m.inPlace() {
		return m.update(content)
	}
	// Another user's launcher may have just made a directory, and not yet opened it to all.
	err = backoff.Retry(func() error {
		err := m.create(content)
		if errors.Is(err, unix.EACCES) {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithMaxRetries(retry.Backoff(4*time.Millisecond, 32*time.Millisecond), 4))
	if err != nil && m.file != nil {
		_ = m.update(content) // a sidecar may still hold the old file open
	}
	return err
}

// create names the file only when it is locked and filled, so that an unlocked one is always a dead launcher's.
// It also prunes the files of dead launchers.
func (m *Member) create(content []byte) error {
	dir, err := m.store.open(true)
	if err != nil {
		return err
	}
	defer dir.Close()
	if m.file != nil {
		m.id++
	}
	name := fileName(m.role, m.name())
	at := int(dir.Fd())
	file, err := openIn(dir, "."+name, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir.Name(), err)
	}
	_ = file.Chmod(0o644) // past the umask; a volume may have no modes
	err = errors.Join(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), write(file, content, recordSize))
	if err == nil {
		err = unix.Renameat(at, "."+name, at, name)
	}
	if err != nil {
		err = fmt.Errorf("cannot write to %s: %w", dir.Name(), err)
		return errors.Join(err, file.Close(), unix.Unlinkat(at, "."+name, 0))
	}
	// A sidecar waits for the old file's lock. An empty record tells it nothing, so it goes on to the new file.
	if m.file != nil {
		_ = m.file.Truncate(0)
		_ = m.file.Close()
	}
	m.file = file
	m.path = filepath.Join(dir.Name(), name)
	m.written = content
	prune(dir)
	return nil
}

// inPlace reports whether the file is still there, whole.
func (m *Member) inPlace() bool {
	if m.file == nil {
		return false
	}
	own, err := m.file.Stat()
	found, missing := os.Lstat(m.path)
	return err == nil && missing == nil && os.SameFile(own, found) && own.Size() >= recordSize
}

// update writes a record into the file that exists, unless that has it already.
func (m *Member) update(content []byte) error {
	if bytes.Equal(content, m.written) {
		return nil
	}
	covered := len(m.written)
	if m.written == nil {
		covered = recordSize
	}
	if err := write(m.file, content, covered); err != nil {
		_ = m.file.Truncate(0) // a stale record with no verdict would pass for a crash
		m.written = nil
		return err
	}
	m.written = content
	return nil
}

// write fills the start of a file with content, and then with spaces up to a size.
func write(file *os.File, content []byte, size int) error {
	padding := bytes.Repeat([]byte{' '}, max(size-len(content), 0))
	_, err := file.WriteAt(slices.Concat(content, padding), 0)
	return err
}

// Others lists the pod's other launchers.
func (m *Member) Others() ([]record.Peer, error) {
	return m.store.read(m.ID())
}

// Leave saves the last record and releases the lock.
// Unless there was a failure, the last launcher to leave tidies up, since the volume may outlive the pod.
func (m *Member) Leave(last record.Record) {
	content, err := json.Marshal(last)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left = true
	if m.file == nil {
		return
	}
	if err == nil {
		_ = m.update(content) // after an error the file is empty, which proves nothing
	}
	_ = m.file.Close()
	m.file = nil
	peers, err := m.store.read("")
	needed := func(p record.Peer) bool { return p.Alive || p.Verdict.Failed() }
	if err == nil && !slices.ContainsFunc(peers, needed) {
		m.store.remove(peers)
	}
}

// remove removes the files of peers, and then the pod's directory if it is empty.
func (s *Store) remove(peers []record.Peer) {
	dir, err := s.open(false)
	if err != nil {
		return
	}
	defer dir.Close()
	for _, p := range peers {
		_ = unix.Unlinkat(int(dir.Fd()), fileName(p.Role, p.ID), 0) // it may be another user's
	}
	_ = unix.Unlinkat(int(dir.Fd()), "../"+filepath.Base(dir.Name()), unix.AT_REMOVEDIR)
}
