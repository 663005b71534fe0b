package proc_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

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

func TestStartedByInit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		processes string // PID, parent, session and name; the launcher in question is 9
		want      bool
	}{
		"under tini":                {"9 1 1 jnlp-launcher", true},
		"under a script":            {"2 1 1 sh, 9 2 1 jnlp-launcher", true},
		"under dumb-init":           {"2 1 2 sh, 9 2 2 jnlp-launcher", true},
		"beside a Java helper":      {"2 1 1 java, 9 1 1 jnlp-launcher", true},
		"by exec":                   {"9 0 9 jnlp-launcher", false},
		"by an exec's shell":        {"5 0 5 sh, 9 5 5 jnlp-launcher", false},
		"by an exec that has ended": {"9 1 5 jnlp-launcher", false},
		"by a stock agent's build":  {"2 1 1 java, 3 2 1 sh, 9 3 1 jnlp-launcher", false},
		"as a build's orphan":       {"2 1 1 jnlp-launcher, 3 2 1 java, 9 1 9 jnlp-launcher", false},
	} {
		all := []proc.Process{{PID: 1, Session: 1, Name: "tini"}}
		for row := range strings.SplitSeq(c.processes, ", ") {
			var p proc.Process
			if _, err := fmt.Sscan(row, &p.PID, &p.Parent, &p.Session, &p.Name); err != nil {
				t.Fatal(err)
			}
			all = append(all, p)
		}
		if proc.StartedByInit(9, all) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestStillEstablished(t *testing.T) {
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
			var socket proc.Socket
			await("the table has the socket", func() bool {
				proc.TCP(os.Getpid(), func(s proc.Socket) bool {
					if s.Local.String() == client.RemoteAddr().String() && s.Remote.String() == client.LocalAddr().String() {
						socket = s
					}
					return true
				})
				return socket.Inode != ""
			})

			if _, err := fmt.Fprint(client, "12345"); err != nil {
				t.Fatal(err)
			}
			await("it is established, with 5 bytes unread", func() bool {
				unread, ok := socket.StillEstablished()
				return ok && unread == 5
			})
			other := socket
			other.Inode += "0"
			if _, ok := other.StillEstablished(); ok {
				t.Error("another socket with the same addresses counts")
			}
			if err := client.Close(); err != nil {
				t.Fatal(err)
			}
			await("it is no longer established", func() bool {
				_, ok := socket.StillEstablished()
				return !ok
			})
		})
	}
}
