package proc

import (
	"encoding/binary"
	"strconv"

	"golang.org/x/sys/unix"
)

// diagID, diagRequest and diagReply are inet_diag_sockid, inet_diag_req_v2 and inet_diag_msg: see sock_diag(7).
type diagID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

type diagRequest struct {
	unix.NlMsghdr
	Family, Protocol uint8
	_                [6]byte
	ID               diagID
}

type diagReply struct {
	unix.NlMsghdr
	Family, State                       uint8
	_                                   [2]byte
	ID                                  diagID
	Expires, Unread, Unsent, UID, Inode uint32
}

// StillEstablished asks the kernel about this one socket, as ss does, and returns how many bytes wait in it. Unlike
// TCP, it costs the same on any node. False proves nothing: the kernel may not answer such questions.
func (s Socket) StillEstablished() (unread int64, ok bool) {
	const anyCookie, established = ^uint32(0), 1
	request := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, ID: diagID{Cookie: [2]uint32{anyCookie, anyCookie}}}
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST} //nolint:gosec // the size is 72
	if s.Remote.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.LocalPort[:], s.Local.Port())
	binary.BigEndian.PutUint16(request.ID.RemotePort[:], s.Remote.Port())
	copy(request.ID.Local[:], s.Local.Addr().AsSlice())
	copy(request.ID.Remote[:], s.Remote.Addr().AsSlice())
	reply, err := request.send()
	return int64(reply.Unread), err == nil && reply.Type == unix.SOCK_DIAG_BY_FAMILY && reply.State == established &&
		strconv.FormatUint(uint64(reply.Inode), 10) == s.Inode
}

// send does not wait, since the kernel has replied by the time that the write returns.
func (request diagRequest) send() (reply diagReply, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return reply, err
	}
	defer unix.Close(fd)
	data, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size
	if _, err = unix.Write(fd, data); err != nil {
		return reply, err
	}
	data = make([]byte, binary.Size(reply))
	n, err := unix.Read(fd, data)
	if err == nil {
		_, err = binary.Decode(data[:n], binary.NativeEndian, &reply)
	}
	return reply, err
}
