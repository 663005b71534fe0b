package proc

import (
	"encoding/binary"
	"net"
	"slices"
	"syscall"
	"testing"
)

func TestRouteMTU(t *testing.T) {
	t.Parallel()
	attribute := func(kind uint16, value []byte) []byte {
		header := binary.NativeEndian.AppendUint16(nil, uint16(syscall.SizeofRtAttr+len(value))) //nolint:gosec // it is short
		return slices.Concat(binary.NativeEndian.AppendUint16(header, kind), value)
	}
	number := func(kind uint16, n uint32) []byte { return attribute(kind, binary.NativeEndian.AppendUint32(nil, n)) }
	loopback, err := net.InterfaceByIndex(1)
	if err != nil {
		t.Fatal(err)
	}
	link, lock := number(syscall.RTA_OIF, 1), number(syscall.RTAX_LOCK, 4)
	for _, c := range []struct {
		name       string
		attributes []byte
		want       int
	}{
		{"its own", slices.Concat(link, attribute(syscall.RTA_METRICS, slices.Concat(lock, number(syscall.RTAX_MTU, 1400)))), 1400},
		{"other metrics", slices.Concat(attribute(syscall.RTA_METRICS, lock), link), loopback.MTU},
		{"no metrics", link, loopback.MTU},
		{"no interface", nil, 0},
	} {
		if got := routeMTU(c.attributes); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
