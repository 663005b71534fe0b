package route

import (
	"net/netip"
	"strings"
)

// matchesNoProxy mirrors the agent's reading of no_proxy. A name is a plain,
// case-sensitive suffix, ports are not understood, and "*" exempts nothing.
func matchesNoProxy(value, host string) bool {
	ip, notIP := netip.ParseAddr(host)
	if strings.EqualFold(host, "localhost") || ip.IsLoopback() {
		return true
	}
	separator := "|"
	if strings.Contains(value, ",") {
		separator = ","
	}
	for entry := range strings.SplitSeq(value, separator) {
		entry = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(entry), "."), "*.")
		if address, err := netip.ParseAddr(entry); err == nil {
			if address == ip {
				return true
			}
		} else if subnet, err := netip.ParsePrefix(entry); err == nil && subnet.Addr().Is4() {
			if subnet.Contains(ip) {
				return true
			}
		} else if notIP != nil && entry != "" && strings.HasSuffix(host, entry) {
			return true
		}
	}
	return false
}

// matchesNonProxyHosts mirrors http.nonProxyHosts: names between bars, with a
// star at either end.
func matchesNonProxyHosts(value, host string) bool {
	host = strings.ToLower(host)
	for entry := range strings.SplitSeq(strings.ToLower(value), "|") {
		entry, anyStart := strings.CutPrefix(entry, "*")
		entry, anyEnd := strings.CutSuffix(entry, "*")
		if entry == host || anyStart && strings.HasSuffix(host, entry) || anyEnd && strings.HasPrefix(host, entry) ||
			anyStart && anyEnd && strings.Contains(host, entry) {
			return true
		}
	}
	return false
}
