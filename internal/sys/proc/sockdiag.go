package proc

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This file asks the kernel about sockets as ss does. sock_diag(7) describes the messages.

// diagID is an inet_diag_sockid.
type diagID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// diagRequest is an inet_diag_req_v2 with its header.
type diagRequest struct {
	unix.NlMsghdr
	Family, Protocol, Extensions, _ uint8
	States                          uint32
	ID                              diagID
}

// diagReply is an inet_diag_msg. Attributes follow it.
type diagReply struct {
	Family, State                       uint8
	_                                   [2]byte
	ID                                  diagID
	Expires, Unread, Unsent, UID, Inode uint32
}

// tcpInfo is the start of a tcp_info.
type tcpInfo struct {
	_                  [52]byte
	LastDataReceivedMS uint32
}

// infoAttribute is INET_DIAG_INFO, which holds a tcp_info.
const infoAttribute = 2

// inodeOffset is where an inet_diag_msg has its inode.
const inodeOffset = 68

// Connections lists the TCP sockets that have one of the given inodes, and are established or connecting.
// Unlike TCP, it costs nothing for sockets in other states, of which a build may leave thousands.
func Connections(inodes map[uint32]bool) ([]Socket, error) {
	var all []Socket
	for _, family := range []uint8{unix.AF_INET6, unix.AF_INET} {
		request := diagRequest{Family: family, States: 1<<Established | 1<<SynSent}
		request.Flags = unix.NLM_F_DUMP
		found, err := request.send(func(inode uint32) bool { return inodes[inode] })
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Lookup returns the socket between two addresses. It costs the same on any node.
// If it finds none, that proves nothing: the kernel may not answer such questions.
func Lookup(local, remote netip.AddrPort) (Socket, bool) {
	const anyCookie = ^uint32(0)
	request := diagRequest{Family: unix.AF_INET6, ID: diagID{Cookie: [2]uint32{anyCookie, anyCookie}}}
	if remote.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], remote.Port())
	copy(request.ID.Local[:], local.Addr().AsSlice())
	copy(request.ID.Remote[:], remote.Addr().AsSlice())
	found, err := request.send(func(uint32) bool { return true })
	if err != nil || len(found) != 1 {
		return Socket{}, false
	}
	return found[0], true
}

// send returns the sockets that are wanted.
// It never waits, since the kernel fills in its reply during each write and read.
func (request diagRequest) send(wanted func(inode uint32) bool) ([]Socket, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)

	request.Len = uint32(binary.Size(request)) //nolint:gosec // the size is 72
	request.Type = unix.SOCK_DIAG_BY_FAMILY
	request.Flags |= unix.NLM_F_REQUEST
	request.Protocol = unix.IPPROTO_TCP
	request.Extensions = 1 << (infoAttribute - 1)
	data, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size
	if _, err := unix.Write(fd, data); err != nil {
		return nil, err
	}
	return receive(fd, request.Flags&unix.NLM_F_DUMP != 0, wanted)
}

func receive(fd int, dump bool, wanted func(inode uint32) bool) ([]Socket, error) {
	var sockets []Socket
	// The kernel makes each part of a dump as large as the reader's buffer, but at least a page or 8 KiB.
	buffer := make([]byte, 8<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return sockets, endOfReply(message.Data)
			}
			// A node may have thousands of sockets, and parsing each would cost more than listing them.
			if len(message.Data) >= inodeOffset+4 && wanted(binary.NativeEndian.Uint32(message.Data[inodeOffset:])) {
				sockets = append(sockets, parseReply(message.Data))
			}
		}
		if !dump {
			return sockets, nil
		}
	}
}

// endOfReply returns the error in an NLMSG_DONE or an NLMSG_ERROR.
func endOfReply(data []byte) error {
	var code int32
	if _, err := binary.Decode(data, binary.NativeEndian, &code); err != nil || code >= 0 {
		return err
	}
	return syscall.Errno(-code)
}

func parseReply(data []byte) Socket {
	var reply diagReply
	n, _ := binary.Decode(data, binary.NativeEndian, &reply) // the caller has checked its length
	socket := Socket{
		Inode:  reply.Inode,
		State:  TCPState(reply.State),
		Local:  reply.address(reply.ID.Local, reply.ID.LocalPort),
		Remote: reply.address(reply.ID.Remote, reply.ID.RemotePort),
		Unread: int64(reply.Unread),
	}
	var info tcpInfo
	if _, err := binary.Decode(findAttribute(data[n:], infoAttribute), binary.NativeEndian, &info); err == nil {
		socket.Idle = time.Duration(info.LastDataReceivedMS) * time.Millisecond
	}
	return socket
}

func (reply diagReply) address(raw [16]byte, port [2]byte) netip.AddrPort {
	address := netip.AddrFrom16(raw).Unmap()
	if reply.Family == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(raw[:4]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(port[:]))
}

// findAttribute returns the value of a netlink attribute, or nil.
func findAttribute(data []byte, wanted uint16) []byte {
	for len(data) >= unix.SizeofRtAttr {
		length := int(binary.NativeEndian.Uint16(data))
		if length < unix.SizeofRtAttr || length > len(data) {
			break
		}
		if binary.NativeEndian.Uint16(data[2:]) == wanted {
			return data[unix.SizeofRtAttr:length]
		}
		padded := (length + unix.RTA_ALIGNTO - 1) &^ (unix.RTA_ALIGNTO - 1)
		data = data[min(padded, len(data)):]
	}
	return nil
}
