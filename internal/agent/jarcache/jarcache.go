// Package jarcache copies jars between an agent's own cache and one that pods share.
//
// Remoting runs whatever its cache holds under a jar's name. So it never sees the shared cache, which any build
// may have written. It gets only copies whose checksums have been verified.
package jarcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

const (
	// The shared cache keeps this much, and no more is read from it.
	sizeLimit  = 256 << 20
	countLimit = 1000
	// A load ends at this many wrong checksums. Reading planted files would take CPU time from the agent.
	refusalLimit = 8
	// The copies take at most one part in so many of the free space on the agent's volume, which is the build's.
	freeSpaceParts = 10
)

// neverUsed is the time of a copy in the agent's cache. Remoting touches each jar that it uses.
func neverUsed() time.Time {
	return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
}

// Caches has the paths of the two caches.
type Caches struct {
	Own, Shared string
}

// Load copies the shared cache's jars into the agent's, the most recently used first, as far as they fit in bytes.
func (c Caches) Load(ctx context.Context, bytes int64) event.JarsLoaded {
	own, shared, err := c.open()
	if err != nil {
		return event.JarsLoaded{Problem: err.Error()}
	}
	defer own.close()
	defer shared.close()
	var result event.JarsLoaded
	wanted, _ := mostRecent(shared.list(), min(bytes, sizeLimit, freeSpace(c.Own)/freeSpaceParts))
	for _, jar := range wanted {
		if ctx.Err() != nil || result.Refused == refusalLimit {
			break
		}
		if own.has(jar) {
			continue
		}
		switch err := own.copyFrom(shared, jar, neverUsed()); {
		case err == nil:
			result.Copied++
			result.Bytes += jar.size
		case errors.Is(err, errWrongChecksum):
			result.Refused++
			shared.remove(jar.name) // so that the real one can take its place
		}
	}
	return result
}

// Save gives the shared cache the jars that the agent has used, except those in skip.
// It adds those that are missing, marks the others as used, and removes what no longer fits.
func (c Caches) Save(ctx context.Context, skip []string) event.JarsSaved {
	used := c.used(skip)
	if len(used) == 0 {
		return event.JarsSaved{}
	}
	var result event.JarsSaved
	for _, jar := range used {
		result.Names = append(result.Names, jar.name)
	}
	own, shared, err := c.open()
	if err != nil {
		result.Problem = err.Error()
		return result
	}
	defer own.close()
	defer shared.close()
	for _, jar := range used {
		if ctx.Err() != nil || shared.has(jar) && shared.touch(jar.name) == nil {
			continue
		}
		switch err := shared.copyFrom(own, jar, time.Time{}); {
		case err == nil:
			result.Added++
		case result.Problem == "":
			result.Problem = files.WithoutPath(err).Error()
		}
	}
	if result.Added > 0 {
		trim(shared)
	}
	return result
}

// used lists the jars that the agent has fetched or used, except those in skip. It leaves the shared volume alone.
func (c Caches) used(skip []string) []entry {
	root, err := os.OpenRoot(c.Own)
	if err != nil {
		return nil // a build has removed it
	}
	own := store{root: root}
	defer own.close()
	jars, _ := mostRecent(own.list(), sizeLimit)
	return slices.DeleteFunc(jars, func(jar entry) bool {
		return !jar.usedAt.After(neverUsed()) || slices.Contains(skip, jar.name)
	})
}

func (c Caches) open() (own, shared store, err error) {
	if c.Own == "" {
		return own, shared, errors.New("the agent has neither a work directory nor a home directory")
	}
	sharedInfo, err := os.Stat(c.Shared)
	if err != nil {
		return own, shared, files.WithoutPath(err)
	}
	if !sharedInfo.IsDir() {
		return own, shared, unix.ENOTDIR
	}
	if err := os.MkdirAll(c.Own, 0o777); err != nil {
		return own, shared, fmt.Errorf("cannot create the agent's own cache: %w", err)
	}
	if ownInfo, err := os.Stat(c.Own); err == nil && os.SameFile(ownInfo, sharedInfo) {
		return own, shared, errors.New("it is the agent's own cache, which pods must not share; remove -jar-cache")
	}
	ownRoot, err := os.OpenRoot(c.Own)
	if err != nil {
		return own, shared, fmt.Errorf("cannot open the agent's own cache: %w", err)
	}
	sharedRoot, err := os.OpenRoot(c.Shared)
	if err != nil {
		return own, shared, errors.Join(files.WithoutPath(err), ownRoot.Close())
	}
	return store{root: ownRoot}, store{root: sharedRoot, shared: true}, nil
}

// mostRecent splits a listing into the most recently used jars that fit in some bytes, and all else.
func mostRecent(entries []entry, bytes int64) (fit, rest []entry) {
	for _, e := range entries {
		if e.isTemp() || e.size > bytes || len(fit) == countLimit {
			rest = append(rest, e)
			continue
		}
		bytes -= e.size
		fit = append(fit, e)
	}
	return fit, rest
}

// trim removes the jars that do not fit, and the temporary files that killed pods have left.
func trim(shared store) {
	_, rest := mostRecent(shared.list(), sizeLimit)
	for _, e := range rest {
		if !e.isTemp() || time.Since(e.usedAt) > clockSkew {
			shared.remove(e.name)
		}
	}
}

// freeSpace is 0 if it cannot be read.
func freeSpace(dir string) int64 {
	var volume unix.Statfs_t
	_ = unix.Statfs(dir, &volume)
	return int64(volume.Bavail) * volume.Bsize //nolint:gosec // no volume has 2^63 blocks
}
