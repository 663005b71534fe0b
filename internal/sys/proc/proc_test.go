package proc_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestKubelet(t *testing.T) {
	t.Parallel()
	const ours, theirs = "11111111-2222-4333-8444-555555555555", "99999999-2222-4333-8444-555555555555"
	for want, info := range map[string]string{
		ours + "/jnlp": "1 0 8:1 /pods/" + ours + "/containers/jnlp/0a /dev/termination-log rw - ext4 /dev/sda1 rw\n" +
			"2 0 8:1 /pods/" + theirs + "/volumes/x /host/x rw - ext4 /dev/sda1 rw\n",
		theirs + "/": "1 0 8:1 /var/lib/kubelet/pods/" + theirs + "/volumes/kubernetes.io~empty-dir/w /w rw - ext4 /dev/sda1 rw\n" +
			"2 0 8:1 /var/lib/kubelet/pods/" + ours + "/volumes/x /var/lib/kubelet/pods/" + ours + "/volume-subpaths/x rw - ext4 /dev/sda1 rw\n",
		"/": "1 0 8:1 /var/lib/docker/containers/abc/hosts /etc/hosts rw - ext4 /dev/sda1 rw\n",
	} {
		mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(info), nil)
		if uid, container := proc.Kubelet(mounts); err != nil || uid+"/"+container != want {
			t.Errorf("got %q, %q and %v; want %q", uid, container, err, want)
		}
	}
}

func TestListens(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if holds := proc.Listens(netip.MustParseAddrPort(listener.Addr().String())); !holds(os.Getpid()) || holds(os.Getppid()) {
		t.Error("the listener is not found in this process alone")
	}
}

func TestSockets(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, listen, host string }{
		{"IPv4", "127.0.0.1:0", "127.0.0.1"},
		{"IPv6", "[::1]:0", "::1"},
		{"IPv4 on an IPv6 socket, as Java has it", ":0", "127.0.0.1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			listener, err := net.Listen("tcp", c.listen)
			if err != nil {
				t.Skip(err)
			}
			defer listener.Close()
			_, port, _ := net.SplitHostPort(listener.Addr().String())
			client, err := net.Dial("tcp", net.JoinHostPort(c.host, port))
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			server, err := listener.Accept()
			if err != nil {
				t.Fatal(err)
			}
			defer server.Close()
			await := func(what string, holds func() bool) {
				t.Helper()
				if err := rig.Eventually(func() error {
					if !holds() {
						return errors.New(what)
					}
					return nil
				}); err != nil {
					t.Fatalf("want: %v", err)
				}
			}
			isServer := func(s proc.Socket) bool {
				return s.Local.String() == client.RemoteAddr().String() && s.Remote.String() == client.LocalAddr().String()
			}
			if _, err := fmt.Fprint(client, "12345"); err != nil {
				t.Fatal(err)
			}
			held, err := proc.SocketInodes(os.Getpid())
			if err != nil {
				t.Fatal(err)
			}
			var socket proc.Socket
			if others, err := proc.Connections(nil); err != nil || len(others) > 0 {
				t.Errorf("sockets that were not asked for: %v, %v", others, err)
			}
			connections := func() ([]proc.Socket, error) { return proc.Connections(held) }
			for _, list := range []func() ([]proc.Socket, error){proc.TCP, connections} {
				await("each list has the socket, with 5 bytes unread", func() bool {
					sockets, _ := list()
					i := slices.IndexFunc(sockets, isServer)
					if i >= 0 {
						socket = sockets[i]
					}
					return i >= 0 && held[socket.Inode] && socket.State == proc.Established && socket.Unread == 5
				})
			}
			await("a lookup finds it, and it has been idle for a while", func() bool {
				found, _ := proc.Lookup(socket.Local, socket.Remote)
				return found.Inode == socket.Inode && found.Idle >= 20*time.Millisecond && found.Idle < rig.Patience
			})
			if err := client.Close(); err != nil {
				t.Fatal(err)
			}
			await("it is no longer established", func() bool {
				found, _ := proc.Lookup(socket.Local, socket.Remote)
				return found.State != proc.Established
			})
		})
	}
}
