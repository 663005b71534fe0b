// Package cgroup finds this container's cgroups, reads their figures, and nests a Docker daemon's cgroups below them.
// It also removes the cgroups that dead daemons have left on the node.
package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// place is this process's cgroup in one hierarchy.
type place struct {
	// path is its name, as /proc/self/cgroup gives it.
	path string
	// dir is where it is mounted, below mount.
	dir, mount string
	unified    bool
}

// locator returns a function that finds this process's cgroup by a controller.
func locator() func(controller string) (place, bool) {
	memberships, _ := os.ReadFile("/proc/self/cgroup") // without it, no cgroup is found
	mounts := proc.Mounts()
	return func(controller string) (place, bool) { return locate(controller, string(memberships), mounts) }
}

// locate finds the cgroup that has a controller.
func locate(controller, memberships string, mounts []*mountinfo.Info) (place, bool) {
	var p place
	for line := range strings.Lines(memberships) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		if slices.Contains(strings.Split(fields[1], ","), controller) {
			p = place{path: fields[2]}
			break
		}
		if fields[0] == "0" {
			p = place{path: fields[2], unified: true}
		}
	}
	for _, m := range slices.Backward(mounts) { // a later mount covers an earlier one
		if p.unified && m.FSType == "cgroup2" || !p.unified && hasController(m, controller) {
			// A root above our cgroup namespace starts with "/..", and our way down from it is hidden.
			below, err := filepath.Rel(m.Root, p.path)
			p.dir = filepath.Join(m.Mountpoint, below)
			p.mount = m.Mountpoint
			return p, err == nil && filepath.IsLocal(below) && !strings.HasPrefix(m.Root, "/..")
		}
	}
	return p, false
}
