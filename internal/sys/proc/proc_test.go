package proc_test

import (
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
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
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if holds := proc.Listens(netip.MustParseAddrPort(listener.Addr().String())); !holds(os.Getpid()) || holds(os.Getppid()) {
		t.Error("the listener is not found in this process alone")
	}
}
