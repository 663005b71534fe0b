package cgroup

import (
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/proc"
)

func TestLocate(t *testing.T) {
	t.Parallel()
	const v1, v2 = " /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n", " /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
	for _, c := range [][3]string{
		{"4:memory:/pod/c\n0::/\n", "1 0 0:1 /pod/c" + v1, "/sys/fs/cgroup/memory"},
		{"4:memory:/pod/c\n", "1 0 0:1 /pod/c" + v1 + "2 0 0:1 /" + v1, "/sys/fs/cgroup/memory/pod/c"},
		{"0::/\n", "1 0 0:1 /" + v2, "/sys/fs/cgroup"},
		{"0::/pod/c\n", "1 0 0:1 /" + v2, "/sys/fs/cgroup/pod/c"},
		{"0::/\n", "1 0 0:1 /../.." + v2, ""},
		{"0::/pod/c\n", "1 0 0:1 /other" + v2, ""},
	} {
		if got, ok := locate(c[0], proc.ParseMounts(c[1])); ok != (c[2] != "") || ok && got.dir != c[2] {
			t.Errorf("%q is at %q, %t; want %q", c[0], got.dir, ok, c[2])
		}
	}
}
