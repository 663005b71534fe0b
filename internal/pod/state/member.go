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
const recordSize = 8 << 10

// Member is this launcher's own entry.
type Member struct {
	store *Store
	role  record.Role

	mu  sync.Mutex
	own record.Record
	// id changes in its lower half whenever the file has to be made again.
	id uint64

	// disk is held while the volume is used, which may hang.
	disk sync.Mutex
	file *os.File
	path string
	left bool
}

// Member returns an entry that nobody sees before Join.
func (s *Store) Member(role record.Role, own record.Record) *Member {
	return &Member{id: rand.Uint64() << 32, store: s, role: role, own: own}
}

// ID names this launcher's file, and so its run.
func (m *Member) ID() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprintf("%016x", m.id)
}

// Join publishes the entry, unless its file is in place. It also prunes the files of dead launchers.
func (m *Member) Join() error {
	// Another user's launcher may have just made a directory, and not yet opened it to all.
	return backoff.Retry(func() error {
		err := m.join()
		if errors.Is(err, unix.EACCES) {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithMaxRetries(retry.Backoff(4*time.Millisecond, 32*time.Millisecond), 4))
}

// join names the file only when it is locked and filled, so that an unlocked
// one is always a dead launcher's.
func (m *Member) join() error {
	m.disk.Lock()
	defer m.disk.Unlock()
	if m.left || m.inPlace() {
		return nil
	}
	dir, err := m.store.open(true)
	if err != nil {
		return err
	}
	defer dir.Close()
	if m.file != nil {
		m.mu.Lock()
		m.id++
		m.mu.Unlock()
	}
	name, at := fileName(m.role, m.ID()), int(dir.Fd())
	file, err := openIn(dir, "."+name, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir.Name(), err)
	}
	_ = file.Chmod(0o644) // past the umask; a volume may have no modes
	if err = errors.Join(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), m.write(file)); err == nil {
		err = unix.Renameat(at, "."+name, at, name)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write to %s: %w", dir.Name(), err), file.Close(), unix.Unlinkat(at, "."+name, 0))
	}
	// A sidecar waits for the old file's lock. An empty record tells it nothing, so it goes on to the new file.
	if m.file != nil {
		_ = m.file.Truncate(0)
		_ = m.file.Close()
	}
	m.file, m.path = file, filepath.Join(dir.Name(), name)
	m.store.prune(dir)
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

// Update changes the record. It does not wait for the volume.
func (m *Member) Update(change func(*record.Record)) {
	m.mu.Lock()
	change(&m.own)
	m.mu.Unlock()
	go m.Save()
}

// Save writes the record, and reports whether the others can read it.
func (m *Member) Save() bool {
	m.disk.Lock()
	defer m.disk.Unlock()
	if m.file == nil {
		return false
	}
	if m.write(m.file) != nil {
		_ = m.file.Truncate(0) // a stale record with no verdict would pass for a crash
		return false
	}
	return true
}

func (m *Member) write(file *os.File) error {
	m.mu.Lock()
	data, err := json.Marshal(toStored(m.own))
	m.mu.Unlock()
	if err == nil {
		_, err = file.WriteAt(append(data, bytes.Repeat([]byte{' '}, max(recordSize-len(data), 0))...), 0)
	}
	return err
}

// Others lists the pod's other launchers.
func (m *Member) Others() []record.Peer {
	own := m.ID()
	return slices.DeleteFunc(m.store.Peers(), func(p record.Peer) bool { return record.SameLauncher(p.ID, own) })
}

// Leave saves the record and releases the lock. Unless there was a failure,
// the last launcher to leave tidies up, since the volume may outlive the pod.
// It reports whether the record was saved.
func (m *Member) Leave() bool {
	saved := m.Save()
	m.disk.Lock()
	defer m.disk.Unlock()
	if m.left = true; m.file == nil {
		return false
	}
	_ = m.file.Close()
	m.file = nil
	if peers := m.store.Peers(); !slices.ContainsFunc(peers, func(p record.Peer) bool { return p.Alive || p.Verdict.Failed() }) {
		m.store.remove(peers)
	}
	return saved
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
