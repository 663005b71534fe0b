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

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

const (
	recordLimit = 32 << 10
	// keptDead is how many records of dead launchers are read, and kept.
	keptDead = 8
)

func fileName(role record.Role, id string) string {
	return string(role) + "-" + id
}

// Store is one pod's state.
type Store struct {
	dir     string
	key     func() string
	pattern func() *regexp.Regexp
}

// At returns the state in a directory, without touching it. "" is no directory.
func At(dir string) *Store {
	return &Store{
		dir:     dir,
		key:     sync.OnceValue(podKey),
		pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(agent|sidecar)-([0-9a-f]{16})$`) }),
	}
}

// Peers lists the pod's launchers, living and dead, by the time of their last record.
func (s *Store) Peers() []record.Peer {
	dir, err := s.open(false)
	if err != nil {
		return nil
	}
	defer dir.Close()
	return s.list(dir)
}

// list leaves the records of all but the latest dead launchers unread.
func (s *Store) list(dir *os.File) []record.Peer {
	type entry struct {
		parts    []string
		modified int64
	}
	var entries []entry
	names, _ := dir.Readdirnames(-1) // what was listed before an error is still true
	for _, name := range names {
		var stat unix.Stat_t
		if parts := s.pattern().FindStringSubmatch(name); parts != nil && unix.Fstatat(int(dir.Fd()), name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
			entries = append(entries, entry{parts, stat.Mtim.Nano()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.modified, a.modified), cmp.Compare(b.parts[0], a.parts[0]))
	})
	var peers []record.Peer
	dead := map[record.Role]int{}
	for _, e := range entries {
		file, err := openIn(dir, e.parts[0], unix.O_RDONLY)
		if err != nil {
			continue
		}
		p := record.Peer{Role: record.Role(e.parts[1]), ID: e.parts[2], Alive: !lock(file, unix.LOCK_NB)}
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
	return peers
}

// prune removes the files of all but the latest dead launchers of each role.
func (s *Store) prune(dir *os.File) {
	dead := map[record.Role]int{}
	for _, p := range slices.Backward(s.list(dir)) {
		if p.Alive {
			continue
		}
		if dead[p.Role]++; dead[p.Role] > keptDead {
			_ = unix.Unlinkat(int(dir.Fd()), fileName(p.Role, p.ID), 0) // it may be another user's
		}
	}
}

// Await waits, without polling, until a launcher is dead, and returns its last
// record. Once the file's removal can no longer hide that, it calls holding with
// a function that reads the live record, until Await returns.
func (s *Store) Await(p record.Peer, holding func(read func() record.Peer)) record.Peer {
	last := record.Peer{Role: p.Role, ID: p.ID}
	dir, err := s.open(false)
	if err != nil {
		return last
	}
	file, err := openIn(dir, fileName(p.Role, p.ID), unix.O_RDONLY)
	_ = dir.Close()
	if err != nil {
		return last
	}
	defer file.Close()
	holding(func() record.Peer {
		live := record.Peer{Role: p.Role, ID: p.ID, Alive: true}
		readRecord(&live, file)
		return live
	})
	last.Alive = !lock(file, 0)
	readRecord(&last, file)
	return last
}

// lock reports whether the file's launcher is dead. Only then is its record its last.
func lock(file *os.File, noWait int) bool {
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
		var content stored
		err := json.NewDecoder(io.NewSectionReader(file, 0, recordLimit)).Decode(&content)
		if err == nil && content.valid() {
			p.Record = content.load()
			p.Readable = true
			return
		}
	}
}
