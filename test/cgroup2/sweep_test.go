//go:build cgroup2

package cgroup2

import (
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestTheNextPodRemovesWhatAKilledPodHasLeft(t *testing.T) {
	r := rig.NewRootfs(t.TempDir())
	r.Docker(`, "storage-driver": "vfs"`)
	const daemon = entrypoint + `"dockerd"`
	for _, c := range []dind{
		{name: "sibling", args: daemon},
		{name: "killed", args: launcher + daemon},
		{name: "next", args: launcher + daemon},
		{name: "nested", args: launcher + daemon, nests: true},
	} {
		r.Write("/cases/"+c.name+".json", c.config())
	}
	console := boot(t, r, "sweep.sh")
	value := func(key string) string { return printed(t, console, key) }
	live := value("the sibling's cgroups")
	for _, name := range []string{"next", "nested"} {
		found := value(name + " found")
		left := value(name + " left")
		spared := value(name + " spared")
		t.Logf("measured: %s found %s cgroups, left %s, and spared %s of %s live ones", name, found, left, spared, live)
		if found == "0" || left != "0" || !strings.Contains(value(name+" logged"), "removed "+found+" cgroups of ") {
			t.Errorf("%s has not removed the dead pod's cgroups:\n%s", name, console)
		}
		if live == "0" || spared != live {
			t.Errorf("%s has touched the live sibling:\n%s", name, console)
		}
	}
	if value("the paused node") != "works" {
		t.Errorf("the paused node is broken:\n%s", console)
	}
}
