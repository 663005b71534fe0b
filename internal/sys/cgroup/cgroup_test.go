package cgroup

import (
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestLocate(t *testing.T) {
	t.Parallel()
	const v1, v2 = " /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n", " /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
	for _, c := range [][3]string{
		{"4:memory:/pod/c\n0::/\n", "1 0 0:1 /pod/c" + v1, "/sys/fs/cgroup/memory"},
		{"4:memory:/pod/c\n", "1 0 0:1 /pod/c" + v1 + "2 0 0:1 /" + v1, "/sys/fs/cgroup/memory/pod/c"},
		{"0::/a b\n", `1 0 0:1 /a\040b /c\040d rw - cgroup2 cgroup2 rw`, "/c d"},
		{"0::/\n", "1 0 0:1 /" + v2, "/sys/fs/cgroup"},
		{"0::/pod/c\n", "1 0 0:1 /" + v2, "/sys/fs/cgroup/pod/c"},
		{"0::/\n", "1 0 0:1 /../.." + v2, ""},
		{"0::/pod/c\n", "1 0 0:1 /other" + v2, ""},
	} {
		mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(c[1]), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := locate("memory", c[0], mounts); ok != (c[2] != "") || ok && got.dir != c[2] {
			t.Errorf("%q is at %q, %t; want %q", c[0], got.dir, ok, c[2])
		}
	}
}
