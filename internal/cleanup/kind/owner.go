package kind

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// The kubelet cuts a pod's name to this length to make its host name.
const hostnameLimit = 63

// unproven says why the daemon is not proven to live in this pod, or "" if it is.
//
// The name alone proves nothing: with hostNetwork, and on a workstation, the
// machine's own daemon has our host name too.
func (e *engine) unproven(ctx context.Context, podName string) (string, error) {
	daemon, err := get[info](ctx, e, "/info")
	if err != nil {
		return "", err
	}
	hostname, _ := os.Hostname()
	switch {
	case hostname == "" || daemon.Name != hostname:
		return fmt.Sprintf("it runs on %q, and this container on %q", text.Excerpt(daemon.Name), hostname), nil
	case hostname == strings.TrimRight(podName[:min(len(podName), hostnameLimit)], "-.") || e.startedHere(ctx):
		return "", nil
	case podName == "":
		return "it was not started in this container, and neither a token nor POD_NAME names the pod", nil
	}
	return fmt.Sprintf("it was not started in this container, and its host name is not the pod's name %q", podName), nil
}

// startedHere reports whether the process behind the socket is a launcher's to stop.
func (e *engine) startedHere(ctx context.Context) bool {
	conn, err := e.dial(ctx)
	if err != nil {
		return false
	}
	defer conn.Close()
	var holds func(pid int) bool
	switch conn := conn.(type) {
	case *net.UnixConn:
		peer := peerPID(conn)
		holds = func(pid int) bool { return pid == peer }
	case *net.TCPConn:
		remote, _ := conn.RemoteAddr().(*net.TCPAddr)
		holds = proc.Listens(remote.AddrPort())
	}
	for _, p := range proc.Launched() {
		if holds(p.PID) {
			return true
		}
	}
	return false
}

// peerPID returns the process that listens, or 0 if it is outside our PID namespace.
func peerPID(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // on an error pid stays 0
			if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
