package proc

import (
	"encoding/binary"
	"net"
	"syscall"
)

// DefaultRouteMTU returns the size of the largest IPv4 packet that can leave the pod, or 0 if that is not known.
func DefaultRouteMTU() int {
	// /proc/net/route does not show a route's own MTU, which is where Cilium sets it.
	dump, _ := syscall.NetlinkRIB(syscall.RTM_GETROUTE, syscall.AF_INET)
	messages, _ := syscall.ParseNetlinkMessage(dump) // after an error of either call there are none
	for _, message := range messages {
		var route syscall.RtMsg
		n, err := binary.Decode(message.Data, binary.NativeEndian, &route)
		if err == nil && route.Dst_len == 0 && route.Table == syscall.RT_TABLE_MAIN && route.Type == syscall.RTN_UNICAST {
			return routeMTU(message.Data[n:])
		}
	}
	return 0
}

// routeMTU returns a route's own MTU, or else that of its interface.
func routeMTU(attributes []byte) int {
	metrics := findAttribute(attributes, syscall.RTA_METRICS)
	if own := findAttribute(metrics, syscall.RTAX_MTU); own != nil {
		return int(binary.NativeEndian.Uint32(own))
	}
	if index := findAttribute(attributes, syscall.RTA_OIF); index != nil {
		if link, err := net.InterfaceByIndex(int(binary.NativeEndian.Uint32(index))); err == nil {
			return link.MTU
		}
	}
	return 0
}
