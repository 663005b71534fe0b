// Package state lets the launchers of one pod see each other.
//
// Each has one file in the pod's subdirectory of the state directory. The file
// holds its Record, and stays locked while the launcher lives: the kernel
// releases the lock even after SIGKILL. Builds can write to the same place, so
// nothing that is read here is trusted for its type, size or content.
package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

const (
	recordLimit = 32 << 10
	// keptDead is how many records of dead launchers are read, and kept.
	keptDead       = 8
	reopenInterval = 250 * time.Millisecond
)

// namePattern matches what fileName returns.
var namePattern = regexp.MustCompile(`^(agent|sidecar)-([0-9a-f]{16})$`)

func fileName(role record.Role, id string) string {
	return string(role) + "-" + id
}

// Store is one pod's state.
type Store struct {
	dir string
	key func() string
}

// At returns the state in a directory, without touching it. "" is no directory.
func At(dir string) *Store {
	return &Store{dir: dir, key: sync.OnceValue(podKey)}
}

// read lists the pod's launchers, living and dead, by the time of their last record. It skips the one with an ID.
// It fails if the volume does. A directory that is missing, or that a build has replaced, has no launchers.
func (s *Store) read(without string) ([]record.Peer, error) {
	dir, err := s.open(false)
	if err != nil {
		return nil, onlyIfTransient(err)
	}
	defer dir.Close()
	return list(dir, without)
}

// Peers lists the pod's launchers for a caller that decides nothing by a missing one.
func (s *Store) Peers() []record.Peer {
	peers, _ := s.read("")
	return peers
}

// onlyIfTransient drops an error that proves that there is no file of a launcher's.
func onlyIfTransient(err error) error {
	errno, fromKernel := errors.AsType[unix.Errno](err)
	proof := []unix.Errno{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.EACCES, unix.EPERM, unix.ENXIO, unix.ENAMETOOLONG}
	if !fromKernel || slices.Contains(proof, errno) {
		return nil
	}
	return err
}

// list leaves the records of all but the latest dead launchers unread.
func list(dir *os.File, without string) ([]record.Peer, error) {
	type entry struct {
		parts    []string
		modified int64
	}
	var entries []entry
	names, err := dir.Readdirnames(-1)
	if err := onlyIfTransient(err); err != nil {
		return nil, err
	}
	for _, name := range names {
		parts := namePattern.FindStringSubmatch(name)
		if parts == nil || record.SameLauncher(parts[2], without) {
			continue
		}
		var stat unix.Stat_t
		_ = unix.Fstatat(int(dir.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) // opening the file tells of any error
		entries = append(entries, entry{parts, stat.Mtim.Nano()})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.modified, a.modified), cmp.Compare(b.parts[0], a.parts[0]))
	})
	var peers []record.Peer
	dead := map[record.Role]int{}
	for _, e := range entries {
		file, err := openIn(dir, e.parts[0], unix.O_RDONLY)
		if err := onlyIfTransient(err); err != nil {
			return nil, err
		}
		if err != nil {
			continue
		}
		p := record.Peer{Role: record.Role(e.parts[1]), ID: e.parts[2], Alive: !ownerIsDead(file, unix.LOCK_NB)}
		if !p.Alive {
			dead[p.Role]++
		}
		if p.Alive || dead[p.Role] <= keptDead {
			readRecord(&p, file)
		}
		peers = append(peers, p)
		_ = file.Close()
	}
	slices.Reverse(peers)
	return peers, nil
}

// prune removes the files of all but the latest dead launchers of each role.
func prune(dir *os.File) {
	dead := map[record.Role]int{}
	peers, _ := list(dir, "") // the next launcher to join prunes too
	for _, p := range slices.Backward(peers) {
		if p.Alive {
			continue
		}
		dead[p.Role]++
		if dead[p.Role] > keptDead {
			_ = unix.Unlinkat(int(dir.Fd()), fileName(p.Role, p.ID), 0) // it may be another user's
		}
	}
}

// Await waits, without polling, until a launcher is dead, and returns its last record.
// It calls holding once the file's removal can no longer hide that.
func (s *Store) Await(p record.Peer, holding func()) record.Peer {
	last := record.Peer{Role: p.Role, ID: p.ID}
	file, err := s.openFile(p)
	// Only a file that is gone says anything about its launcher.
	for onlyIfTransient(err) != nil {
		time.Sleep(reopenInterval)
		file, err = s.openFile(p)
	}
	if err != nil {
		return last
	}
	defer file.Close()
	holding()
	last.Alive = !ownerIsDead(file, 0)
	readRecord(&last, file)
	return last
}

func (s *Store) openFile(p record.Peer) (*os.File, error) {
	dir, err := s.open(false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return openIn(dir, fileName(p.Role, p.ID), unix.O_RDONLY)
}

// ownerIsDead takes a file's lock, which is free only then. Only then is its record its last.
func ownerIsDead(file *os.File, noWait int) bool {
	err := unix.Flock(int(file.Fd()), unix.LOCK_SH|noWait)
	for errors.Is(err, unix.EINTR) {
		err = unix.Flock(int(file.Fd()), unix.LOCK_SH|noWait)
	}
	return err == nil
}

// readRecord fills in a peer's record from its file.
func readRecord(p *record.Peer, file *os.File) {
	// A living launcher's write may be half done, so it gets a second try.
	for range 2 {
		var content record.Record
		err := json.NewDecoder(io.NewSectionReader(file, 0, recordLimit)).Decode(&content)
		if err == nil && valid(content) {
			p.Record = content
			p.Readable = true
			return
		}
	}
}
