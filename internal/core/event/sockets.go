package event

import (
	"net/netip"
	"time"
)

// Socket is a TCP socket of the JVM that is established, or is connecting.
type Socket struct {
	Inode         uint32
	Local, Remote netip.AddrPort
	Established   bool
	// Unread is how many bytes wait for the JVM.
	Unread int64
	// Idle is the time since the socket last received data. It is the same for all sockets if the kernel does not tell.
	Idle time.Duration
}

// Sockets is one reading of the JVM's sockets.
type Sockets struct {
	// Known is false if they were not read. List is then of no use.
	Known bool
	// At is when the reading began. Two readings can arrive in either order.
	At   time.Time
	List []Socket
}

// Ports are the remote ports that the agent uses, as far as the launcher can work them out.
type Ports struct {
	// Connection has the port of the controller, or that of the proxy in between.
	Connection []uint16
	// Attempt also has the ports of the requests that come before the connection.
	Attempt []uint16
}
