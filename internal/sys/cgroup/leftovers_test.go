package cgroup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

var containerID = strings.Repeat("0f", 32)

// fakeNode has ordinary directories in place of the hierarchies. A file's name has ID for a container's ID.
func fakeNode(t *testing.T, files map[string]string) (node Node, top string) {
	t.Helper()
	top = t.TempDir()
	mounts := []*mountinfo.Info{
		// This one is covered by the next, as a container's own are by a hostPath volume.
		{Mountpoint: top + "/covered", FSType: "cgroup2"},
		{Mountpoint: top, FSType: "tmpfs"},
		{Mountpoint: top + "/pids", Root: "/", FSType: "cgroup", VFSOptions: "rw,pids"},
		{Mountpoint: top + "/memory", Root: "/", FSType: "cgroup", VFSOptions: "rw,memory"},
		{Mountpoint: top + "/cpu", Root: "/elsewhere", FSType: "cgroup", VFSOptions: "rw,cpu,cpuacct"},
		{Mountpoint: top + "/systemd", Root: "/", FSType: "cgroup", VFSOptions: "rw,name=systemd"},
		{Mountpoint: top + "/unified", Root: "/", FSType: "cgroup2"},
	}
	for _, m := range mounts {
		must(t, os.MkdirAll(m.Mountpoint, 0o755))
	}
	for name, content := range files {
		dir, file := filepath.Split(strings.ReplaceAll(name, "ID", containerID))
		must(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
		if file != "" {
			must(t, os.WriteFile(filepath.Join(top, dir, file), []byte(content), 0o644))
		}
	}
	return openNode(top, mounts), top
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatProvesThatATreeIsEmpty(t *testing.T) {
	t.Parallel()
	const (
		pids        = "pids/docker/ID/pids.current"
		events      = "unified/docker/ID/cgroup.events"
		unpopulated = "populated 0\nfrozen 0\n"
	)
	type files = map[string]string
	for _, row := range []struct {
		name  string
		files files
		empty bool
	}{
		{"v1", files{pids: "0\n", "memory/docker/ID/a/": ""}, true},
		{"v1, with another pod's processes", files{pids: "10\n", "memory/docker/ID/cgroup.procs": ""}, false},
		{"v2", files{events: unpopulated}, true},
		{"v2, paused", files{events: "populated 1\nfrozen 1\n"}, false},
		{"counters that disagree", files{pids: "0\n", events: "populated 1\nfrozen 0\n"}, false},
		{"a counter that cannot be read", files{"pids/docker/ID/": "", events: unpopulated}, false},
		{"half removed", files{"memory/docker/ID/a/": ""}, true},
		{"only in a hierarchy that a daemon may have mounted itself", files{"systemd/docker/ID/a/": ""}, false},
		{"only in a hierarchy with another root than that of pids", files{"cpu/docker/ID/a/": ""}, false},
		{"below a covered mount", files{"covered/docker/ID/cgroup.events": unpopulated}, false},
		{"a builder of buildx", files{"pids/docker/buildx/ID/pids.current": "0\n"}, true},
		{"a step of BuildKit", files{"pids/docker/buildkit/x1y2zx1y2zx1y2zx1y2zx1y2z/pids.current": "0\n"}, true},
		{"their shared parent", files{"pids/docker/buildkit/pids.current": "0\n"}, false},
		{"not a container's", files{"pids/docker/mine/pids.current": "0\n"}, false},
		{"not below /docker", files{"pids/kubepods/ID/pids.current": "0\n"}, false},
	} {
		node, _ := fakeNode(t, row.files)
		if trees := node.EmptyTrees(); (len(trees) == 1) != row.empty {
			t.Errorf("%s: the empty trees are %v", row.name, trees)
		}
	}
}

func TestATreeIsLookedAtAgainBeforeItsRemoval(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name      string
		meanwhile func(top string)
		want      int
	}{
		{"nothing", func(string) {}, 4},
		{"a process has come", func(top string) {
			must(t, os.MkdirAll(top+"/pids/docker/"+containerID, 0o755))
			must(t, os.WriteFile(top+"/pids/docker/"+containerID+"/pids.current", []byte("1\n"), 0o644))
		}, 0},
		{"it has been made anew", func(top string) {
			must(t, os.Rename(top+"/systemd/docker/"+containerID, top+"/old"))
			must(t, os.Mkdir(top+"/systemd/docker/"+containerID, 0o755))
		}, 0},
	} {
		node, top := fakeNode(t, map[string]string{"memory/docker/ID/a/b/": "", "systemd/docker/ID/": ""})
		trees := node.EmptyTrees()
		row.meanwhile(top)
		if removed := node.Remove(t.Context(), trees); removed.Cgroups != row.want || removed.Failure != "" {
			t.Errorf("%s: %+v, want %d cgroups", row.name, removed, row.want)
		}
	}
}
