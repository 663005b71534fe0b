package proc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// TCPState is a socket's state, as the kernel numbers it.
type TCPState uint8

// The states that matter here.
const (
	Established TCPState = 1
	SynSent     TCPState = 2
	Listening   TCPState = 10
)

// Socket is a TCP socket.
type Socket struct {
	Inode         uint32
	State         TCPState
	Local, Remote netip.AddrPort
	// Unread is how many bytes wait for the process.
	Unread int64
	// Idle is the time since it last received data. The tables in /proc do not tell that.
	Idle time.Duration
}

// TCP lists the sockets of this network namespace, from the tables in /proc.
// The kernel walks all of the node's sockets for that.
func TCP() ([]Socket, error) {
	sockets, err := readTable("tcp")
	if err != nil {
		return nil, err
	}
	more, err := readTable("tcp6")
	if errors.Is(err, fs.ErrNotExist) { // there is no IPv6
		return sockets, nil
	}
	return append(sockets, more...), err
}

func readTable(name string) ([]Socket, error) {
	const local, remote, state, queues, inode = 1, 2, 3, 4, 9
	file, err := os.Open("/proc/self/net/" + name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var sockets []Socket
	rows := bufio.NewScanner(file)
	for rows.Scan() {
		// No process holds a socket in TIME_WAIT, and a build may leave thousands.
		if bytes.Contains(rows.Bytes(), []byte(" 06 ")) {
			continue
		}
		fields := strings.Fields(rows.Text())
		if len(fields) <= inode {
			continue
		}
		stateNumber, _ := strconv.ParseUint(fields[state], 16, 8)
		_, received, _ := strings.Cut(fields[queues], ":")
		unread, _ := strconv.ParseInt(received, 16, 64)
		sockets = append(sockets, Socket{
			Inode:  parseInode(fields[inode]),
			State:  TCPState(stateNumber),
			Local:  parseAddress(fields[local]),
			Remote: parseAddress(fields[remote]),
			Unread: unread,
		})
	}
	return sockets, rows.Err()
}

func parseInode(digits string) uint32 {
	inode, _ := strconv.ParseUint(digits, 10, 32)
	return uint32(inode)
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

// SocketInodes returns the sockets that a process holds. One that has exited holds none.
func SocketInodes(pid int) (map[uint32]bool, error) {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	inodes := map[uint32]bool{}
	for _, entry := range entries {
		target, err := os.Readlink(dir + entry.Name())
		if errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		if inode, ok := strings.CutPrefix(target, "socket:["); ok {
			inodes[parseInode(strings.TrimSuffix(inode, "]"))] = true
		}
	}
	return inodes, nil
}

// Listens returns a test for whether a process holds the socket that listens on
// a loopback address. If several sockets share the port, it must hold them all.
func Listens(address netip.AddrPort) func(pid int) bool {
	sockets, _ := TCP() // without them, no process passes
	listeners := slices.DeleteFunc(sockets, func(s Socket) bool {
		return s.State != Listening || s.Local.Port() != address.Port()
	})
	return func(pid int) bool {
		held, _ := SocketInodes(pid)
		missing := func(s Socket) bool { return !held[s.Inode] }
		return address.Addr().IsLoopback() && len(listeners) > 0 && !slices.ContainsFunc(listeners, missing)
	}
}
