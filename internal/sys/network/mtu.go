// Package network reads how the pod's network is set up.
package network

import (
	"cmp"
	"encoding/binary"
	"net"
	"syscall"
)

// DefaultRouteMTU returns the size of the largest IPv4 packet that can leave the pod, or 0 if that is not known.
func DefaultRouteMTU() int {
	// /proc/net/route does not show a route's own MTU, which is where Cilium sets it.
	dump, err := syscall.NetlinkRIB(syscall.RTM_GETROUTE, syscall.AF_INET)
	if err != nil {
		return 0
	}
	messages, _ := syscall.ParseNetlinkMessage(dump) // after an error there are none
	for _, message := range messages {
		var route syscall.RtMsg
		if _, err := binary.Decode(message.Data, binary.NativeEndian, &route); err != nil {
			continue
		}
		if route.Dst_len == 0 && route.Table == syscall.RT_TABLE_MAIN && route.Type == syscall.RTN_UNICAST {
			return routeMTU(&message)
		}
	}
	return 0
}

// routeMTU returns a route's own MTU, or else that of its interface.
func routeMTU(route *syscall.NetlinkMessage) int {
	var own, ofInterface int
	attributes, _ := syscall.ParseNetlinkRouteAttr(route) // after an error there are none
	for _, attribute := range attributes {
		switch attribute.Attr.Type {
		case syscall.RTA_METRICS:
			own = mtuAmong(attribute.Value)
		case syscall.RTA_OIF:
			if link, err := net.InterfaceByIndex(int(binary.NativeEndian.Uint32(attribute.Value))); err == nil {
				ofInterface = link.MTU
			}
		}
	}
	return cmp.Or(own, ofInterface)
}

// mtuAmong finds the MTU among a route's metrics. The kernel sends them in order, and the MTU before any longer one.
func mtuAmong(metrics []byte) int {
	var metric struct {
		syscall.RtAttr
		Value uint32
	}
	for {
		size, err := binary.Decode(metrics, binary.NativeEndian, &metric)
		if err != nil {
			return 0
		}
		if metric.Type == syscall.RTAX_MTU {
			return int(metric.Value)
		}
		metrics = metrics[size:]
	}
}
