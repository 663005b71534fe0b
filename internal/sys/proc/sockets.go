package proc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// TCPState is a socket's state, as the kernel numbers it.
type TCPState string

// The states that matter here.
const (
	Established TCPState = "01"
	SynSent     TCPState = "02"
	Listening   TCPState = "0A"
)

// Socket is one row of the kernel's TCP tables.
type Socket struct {
	Inode         string
	State         TCPState
	Local, Remote netip.AddrPort
	// Unread is how many bytes wait for the process.
	Unread int64
}

// TCP passes each socket in a process's network namespace to yield, until that
// returns false. It reports whether the tables could be read. The kernel walks
// all of the node's sockets for that, so Java's usual table comes first.
func TCP(pid int, yield func(Socket) bool) (readable bool) {
	const local, remote, state, queues, inode = 1, 2, 3, 4, 9
	for _, table := range []string{"tcp6", "tcp"} {
		file, err := os.Open(fmt.Sprintf("/proc/%d/net/%s", pid, table))
		if err != nil {
			continue // there may be no IPv6
		}
		defer file.Close()
		rows := bufio.NewScanner(file)
		for rows.Scan() {
			if bytes.Contains(rows.Bytes(), []byte(" 06 ")) { // TIME_WAIT: no process holds it, and a build may leave thousands
				continue
			}
			if f := strings.Fields(rows.Text()); len(f) > inode && !yield(Socket{f[inode], TCPState(f[state]), parseAddress(f[local]), parseAddress(f[remote]), parseUnread(f[queues])}) {
				return true
			}
		}
		if readable = rows.Err() == nil; !readable {
			return false
		}
	}
	return readable
}

func parseUnread(queues string) int64 {
	_, received, _ := strings.Cut(queues, ":")
	unread, _ := strconv.ParseInt(received, 16, 64)
	return unread
}

// parseAddress reads HEX:PORT, where the address is in 32-bit words of the machine's byte order.
func parseAddress(field string) netip.AddrPort {
	host, port, _ := strings.Cut(field, ":")
	raw, _ := hex.DecodeString(host)
	for word := raw; len(word) >= 4; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(number))
}

// SocketInodes returns the sockets that a process holds. Another user's process shows none.
func SocketInodes(pid int) map[string]bool {
	dir, inodes := fmt.Sprintf("/proc/%d/fd/", pid), map[string]bool{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		target, _ := os.Readlink(dir + entry.Name())
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes
}

// Listens returns a test for whether a process holds the socket that listens on
// a loopback address. If several sockets share the port, it must hold them all.
func Listens(address netip.AddrPort) func(pid int) bool {
	var listeners []string
	TCP(os.Getpid(), func(s Socket) bool {
		if s.State == Listening && s.Local.Port() == address.Port() {
			listeners = append(listeners, s.Inode)
		}
		return true
	})
	return func(pid int) bool {
		held := SocketInodes(pid)
		return address.Addr().IsLoopback() && len(listeners) > 0 && !slices.ContainsFunc(listeners, func(inode string) bool { return !held[inode] })
	}
}
