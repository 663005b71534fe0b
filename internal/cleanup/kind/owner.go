package kind

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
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
	podHostname := strings.TrimRight(podName[:min(len(podName), hostnameLimit)], "-.")
	switch {
	case hostname == "" || daemon.Name != hostname:
		return fmt.Sprintf("it runs on %q, and this container on %q", text.Excerpt(daemon.Name), hostname), nil
	case hostname == podHostname || e.listenerAmong(ctx, launchedDaemons()) != 0:
		return "", nil
	case podName == "":
		return "it was not started in this container, and neither a token nor POD_NAME names the pod", nil
	}
	return fmt.Sprintf("it was not started in this container, and its host name is not the pod's name %q", podName), nil
}

// isDaemon goes by name, since any other process that listens may be a proxy for a daemon elsewhere.
func isDaemon(p proc.Process) bool {
	if p.Name == "exe" {
		// Rootless Podman executes /proc/self/exe again, in a user namespace, with the same command line.
		return filepath.Base(proc.Arguments(p.PID)[0]) == "podman"
	}
	return p.Name == "dockerd" || p.Name == "podman"
}

// launchedDaemons includes rootlesskit, to which rootless dockerd leaves its TCP ports.
func launchedDaemons() []proc.Process {
	isOther := func(p proc.Process) bool { return !isDaemon(p) && p.Name != "rootlesskit" }
	return slices.DeleteFunc(proc.Launched(), isOther)
}

func ownDaemons() []proc.Process {
	if !proc.MatchesNamespace() {
		return nil
	}
	return slices.DeleteFunc(proc.Descendants(os.Getpid()), func(p proc.Process) bool { return !isDaemon(p) })
}

// ownEndpoints returns a way to each daemon whose listening process descends from this one, whatever DOCKER_HOST says.
func ownEndpoints(ctx context.Context, env config.Env) (own []endpoint) {
	daemons := ownDaemons()
	if len(daemons) == 0 {
		return nil
	}
	var hosts []string
	for _, p := range daemons {
		hosts = append(hosts, commandHosts(proc.Arguments(p.PID))...)
	}
	// Unix sockets come first, as they need no certificate.
	slices.SortStableFunc(hosts, func(a, b string) int { return strings.Compare(b[:3], a[:3]) })
	var listeners []int
	for _, host := range slices.Concat(usualSockets(env), hosts, []string{cmp.Or(env.Get("DOCKER_HOST"), "unix://")}) {
		e, err := parseHost(strings.Replace(host, "//0.0.0.0", "//localhost", 1), env)
		if err != nil || !e.isLocal() {
			continue
		}
		if pid := e.listenerAmong(ctx, daemons); pid != 0 && !slices.Contains(listeners, pid) {
			e.owned = true
			e.configured = false
			own = append(own, e)
			listeners = append(listeners, pid)
		}
	}
	return own
}

func (e endpoint) isLocal() bool {
	host, _, _ := net.SplitHostPort(e.address) // a socket's path has none
	return e.network == "unix" || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// listenerAmong returns the one of some processes that is behind the socket, or 0.
func (e endpoint) listenerAmong(ctx context.Context, processes []proc.Process) int {
	conn, err := e.dial(ctx)
	if err != nil {
		return 0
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
	for _, p := range processes {
		if holds(p.PID) {
			return p.PID
		}
	}
	return 0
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
