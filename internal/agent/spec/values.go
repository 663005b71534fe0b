package spec

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Errors in this file carry the corrected value where one can be guessed.

// URL is a root URL of the controller. Its path ends in a slash.
type URL struct {
	*url.URL
	Source string
}

// Page returns the URL of a page below the root.
func (u URL) Page(path string) *url.URL {
	return u.ResolveReference(&url.URL{Path: path})
}

func parseURL(value string) (*url.URL, error) {
	scheme, rest, hasScheme := strings.Cut(value, "://")
	if !hasScheme {
		rest = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(value, "http:/"), "https:/"), "//")
	}
	u, err := url.Parse("http://" + rest)
	if err != nil || u.Hostname() == "" || u.Port() != "" && !ValidPort(u.Port()) || LooksSecret(u.Host) {
		return nil, errors.New(`a URL such as "http://jenkins:8080/"`)
	}
	// A correction has neither the user nor the query, which may hold a password.
	place := text.Excerpt(u.Host + u.EscapedPath())
	u.Scheme = strings.ToLower(scheme)
	switch {
	case !hasScheme:
		return nil, fmt.Errorf("%q", "http://"+place)
	case u.Scheme == "wss":
		return nil, fmt.Errorf("%q", "https://"+place)
	case u.Scheme != "http" && u.Scheme != "https":
		return nil, fmt.Errorf("%q: the agent speaks only http and https", "http://"+place)
	}
	// The agent would ignore the user, and trip over a query.
	u = &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	if !strings.HasSuffix(u.Path, "/") {
		u = u.JoinPath("/")
	}
	return u, nil
}

// Address is a tunnel or a direct address. A tunnel may leave one half empty,
// for discovery to fill in.
type Address struct {
	Host, Port string
	Source     string
}

// String returns host:port.
func (a Address) String() string {
	return net.JoinHostPort(a.Host, a.Port)
}

const defaultAgentPort = "50000"

// ValidPort reports whether port is a number from 1 to 65535.
func ValidPort(port string) bool {
	n, err := strconv.ParseUint(port, 10, 16)
	return err == nil && n > 0
}

// parseAddress reads HOST:PORT as the agent does: split at the last colon.
func parseAddress(value string, whole bool) (Address, error) {
	if _, rest, ok := strings.Cut(value, "://"); ok || strings.Contains(value, "/") {
		if !ok {
			rest = value
		}
		rest, _, _ = strings.Cut(rest, "/")
		a, err := parseAddress(rest, whole)
		if err != nil {
			return Address{}, err
		}
		return Address{}, fmt.Errorf("%q, with no scheme and no path", a)
	}

	a := Address{Host: value}
	colon := strings.LastIndexByte(value, ':')
	hasPort := colon > strings.LastIndexByte(value, ']')
	if hasPort {
		a = Address{Host: strings.TrimSpace(value[:colon]), Port: strings.TrimSpace(value[colon+1:])}
	}
	if strings.HasPrefix(a.Host, "[") && strings.HasSuffix(a.Host, "]") {
		a.Host = a.Host[1 : len(a.Host)-1]
	}
	ipv6 := strings.Contains(a.Host, ":")
	_, notIP := netip.ParseAddr(a.Host)
	switch {
	case strings.ContainsAny(a.Host, "[]@?=#, \t\r\n") || ipv6 && notIP != nil || a.Port != "" && !ValidPort(a.Port),
		a.Host == "" && (whole || !hasPort):
		return Address{}, errors.New(`HOST:PORT, such as "jenkins-agent:50000"`)
	case !hasPort && ValidPort(a.Host) && !whole:
		return Address{}, fmt.Errorf("%q", ":"+a.Host)
	case a.Port == "" && (whole || ipv6 || !hasPort):
		a.Port = defaultAgentPort
		return Address{}, fmt.Errorf("HOST:PORT, such as %q", a)
	}
	return a, nil
}

// parseReconnectLimit reads -noReconnectAfter. To the agent a bare number is
// milliseconds, and ISO-8601 is valid too.
func parseReconnectLimit(value string) (time.Duration, error) {
	value = strings.ToLower(value)
	if iso, ok := strings.CutPrefix(value, "p"); ok {
		days, clock, _ := strings.Cut(iso, "t")
		if strings.Contains(days, "m") { // months
			return 0, errors.New("a duration such as 30s, 10m or 1d")
		}
		value = days + clock
	} else if strings.Trim(value, "0123456789") == "" {
		value += "ms"
	}
	d, err := config.ParseDuration(value)
	if err != nil {
		return 0, errors.New("a duration such as 30s, 10m or 1d")
	}
	return d, nil
}
