package cgroup

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

// hierarchy is a mounted cgroup file system. It stays open, since Nest hides the node's root on cgroup v2.
type hierarchy struct {
	root *os.Root
	// counter and none are the file that tells of all processes in a tree, and the start of its line if there are none.
	// Only the pids controller and cgroup v2 have one.
	// cgroup.procs will not do: on cgroup v1 it leaves out the processes of other PID namespaces, such as other pods'.
	counter, none string
	// followsPids is set if a live container that is in this hierarchy has the same path in that of pids.
	followsPids bool
}

// Node is the cgroup hierarchies in which this container may remove cgroups. Those with a counter come last.
type Node []hierarchy

// OpenNode returns the hierarchies that were mounted at the first call.
var OpenNode = sync.OnceValue(func() Node { return openNode("/sys/fs/cgroup", proc.Mounts()) })

func openNode(top string, mounts []*mountinfo.Info) Node {
	visible := map[string]*mountinfo.Info{}
	for _, m := range mounts {
		// A later mount covers an earlier one, and all that is below it.
		maps.DeleteFunc(visible, func(dir string, _ *mountinfo.Info) bool { return isWithin(dir, m.Mountpoint) })
		if isWithin(m.Mountpoint, top) && (m.FSType == "cgroup" || m.FSType == "cgroup2") {
			visible[m.Mountpoint] = m
		}
	}
	maps.DeleteFunc(visible, func(dir string, _ *mountinfo.Info) bool { return unix.Access(dir, unix.W_OK) != nil })
	var pidsRoot string
	for _, m := range visible {
		if hasController(m, "pids") {
			pidsRoot = m.Root
		}
	}

	var plain, counting Node
	for _, dir := range slices.Sorted(maps.Keys(visible)) {
		m := visible[dir]
		root, err := os.OpenRoot(dir)
		switch {
		case err != nil:
			// The others may need this one's counter.
			return nil
		case m.FSType == "cgroup2":
			counting = append(counting, hierarchy{root: root, counter: "cgroup.events", none: "populated 0\n"})
		case hasController(m, "pids"):
			counting = append(counting, hierarchy{root: root, counter: "pids.current", none: "0\n"})
		default:
			// Runtimes differ in the others, such as rdma, misc and name=systemd.
			managed := hasController(m, "blkio", "cpu", "cpuacct", "cpuset", "devices", "freezer", "hugetlb", "memory",
				"net_cls", "net_prio", "perf_event")
			plain = append(plain, hierarchy{root: root, followsPids: managed && m.Root == pidsRoot})
		}
	}
	return append(plain, counting...)
}

func isWithin(dir, top string) bool {
	return strings.HasPrefix(dir+"/", top+"/")
}

// hasController reports whether a mount is of cgroup v1, and has one of some controllers.
func hasController(m *mountinfo.Info, controllers ...string) bool {
	isWanted := func(option string) bool { return slices.Contains(controllers, option) }
	return m.FSType == "cgroup" && slices.ContainsFunc(strings.Split(m.VFSOptions, ","), isWanted)
}

// EmptyTrees lists the Docker containers' trees that are proven to have no process.
func (n Node) EmptyTrees() []event.CgroupTree {
	// These are the IDs of containers, of buildx's builders, and of BuildKit's steps.
	isContainer := regexp.MustCompile(`^docker/((buildx/)?[0-9a-f]{64}|buildkit/[0-9a-z]{25})$`).MatchString
	paths := map[string]bool{}
	for _, h := range n {
		for _, parent := range []string{"docker", "docker/buildx", "docker/buildkit"} {
			entries, _ := fs.ReadDir(h.root.FS(), parent) // most nodes have no such cgroup
			for _, entry := range entries {
				paths[path.Join(parent, entry.Name())] = true
			}
		}
	}
	var trees []event.CgroupTree
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if !isContainer(name) {
			continue
		}
		if tree, empty := n.inspect(name); empty {
			trees = append(trees, tree)
		}
	}
	return trees
}

// inspect reports whether a tree is proven to have no process.
func (n Node) inspect(name string) (tree event.CgroupTree, empty bool) {
	tree.Path = name
	for _, h := range n {
		info, err := h.root.Stat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || h.counter != "" && !h.countsNone(name) {
			return tree, false
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			tree.Inode = stat.Ino
		}
		// A daemon that is killed while it removes a tree leaves it in some hierarchies only.
		empty = empty || h.counter != "" || h.followsPids
	}
	return tree, empty
}

func (h hierarchy) countsNone(name string) bool {
	count, err := h.root.ReadFile(path.Join(name, h.counter))
	return err == nil && slices.Contains(slices.Collect(strings.Lines(string(count))), h.none)
}

// Remove removes those of the trees that still have no process, until ctx ends.
// If it is cut short, a tree's counters are still there for the next launcher.
func (n Node) Remove(ctx context.Context, trees []event.CgroupTree) event.CgroupsRemoved {
	var removed event.CgroupsRemoved
	for _, tree := range trees {
		if ctx.Err() != nil {
			break
		}
		if current, empty := n.inspect(tree.Path); !empty || current != tree {
			continue
		}
		count, err := n.removeTree(tree.Path)
		removed.Cgroups += count
		if count > 0 {
			removed.Trees++
		}
		if err != nil {
			removed.Failure = cmp.Or(removed.Failure, err.Error())
		}
	}
	return removed
}

// removeTree removes the deepest cgroups first. Other pods' launchers may be removing them too.
func (n Node) removeTree(name string) (count int, err error) {
	for _, h := range n {
		var dirs []string
		_ = fs.WalkDir(h.root.FS(), name, func(dir string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, dir)
			}
			return nil // a cgroup that is missed makes the removal of its parent fail
		})
		for _, dir := range slices.Backward(dirs) {
			switch err := h.root.Remove(dir); {
			case err == nil:
				count++
			case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENODEV):
				return count, err
			}
		}
	}
	return count, nil
}
