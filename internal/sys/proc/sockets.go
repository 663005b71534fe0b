package proc

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// Listens returns a test for whether a process holds the socket that listens on
// a loopback address. If several sockets share the port, it must hold them all.
func Listens(address netip.AddrPort) func(pid int) bool {
	const local, state, inode, listening = 1, 3, 9, "0A"
	var sockets []string
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		rows, _ := os.ReadFile(table) // there may be no IPv6
		for row := range strings.Lines(string(rows)) {
			f := strings.Fields(row)
			if len(f) > inode && f[state] == listening && strings.HasSuffix(f[local], fmt.Sprintf(":%04X", address.Port())) {
				sockets = append(sockets, "socket:["+f[inode]+"]")
			}
		}
	}
	return func(pid int) bool {
		dir, missing := fmt.Sprintf("/proc/%d/fd/", pid), slices.Clone(sockets)
		entries, _ := os.ReadDir(dir) // another user's process proves nothing
		for _, entry := range entries {
			target, _ := os.Readlink(dir + entry.Name())
			missing = slices.DeleteFunc(missing, func(socket string) bool { return socket == target })
		}
		return address.Addr().IsLoopback() && len(sockets) > 0 && len(missing) == 0
	}
}
