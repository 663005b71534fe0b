package route_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

const host = "jenkins.example.test"

// The wanted values are the real agent's: the proxy of discovery, the agent
// port, the login poll and the upgrade, or "-" for none.
func TestRoutes(t *testing.T) {
	t.Parallel()
	const variable, property = "http://v:1", "-Dhttp.proxyHost=p -Dhttp.proxyPort=1"
	for _, c := range []struct {
		scheme string
		env    config.Env
		want   string
	}{
		{"http", config.Env{"http_proxy": variable}, "v v - -"},
		{"https", config.Env{"http_proxy": variable, "https_proxy": variable}, "- v - -"},
		{"http", config.Env{"HTTP_PROXY": variable, "HTTPS_PROXY": variable}, "- - - -"},
		{"http", config.Env{"http_proxy": "v:1"}, "- - - -"},
		{"http", config.Env{"http_proxy": variable, "no_proxy": "*"}, "v v - -"},
		{"http", config.Env{"http_proxy": variable, "NO_PROXY": "x, ple.test"}, "- - - -"},
		{"http", config.Env{"http_proxy": variable, "no_proxy": "EXAMPLE.test," + host + ":8080"}, "v v - -"},
		{"http", config.Env{"http_proxy": variable, "JAVA_OPTS": "-Dhttp.nonProxyHosts=*.test"}, "v - - -"},
		{"http", config.Env{"JAVA_OPTS": property, "http_proxy": variable}, "p p p p"},
		{"http", config.Env{"JAVA_TOOL_OPTIONS": property, "no_proxy": "example.test"}, "p p p p"},
		{"http", config.Env{"JDK_JAVA_OPTIONS": property + ` "-Dhttp.nonProxyHosts=a|*.example.test"`}, "- - - p"},
		{"https", config.Env{"JAVA_OPTS": property}, "- p - p"},
		{"https", config.Env{"JAVA_OPTS": "-Dhttps.proxyHost=s"}, "s - s s"},
		{"http", config.Env{"proxy_host": "h:1"}, "- - - h"},
		{"http", config.Env{"JAVA_TOOL_OPTIONS": "-Dhttp.proxyHost=loses", "JAVA_OPTS": property}, "p p p p"},
	} {
		routes, u := route.New(spec.Preview(nil, c.env, "")), &url.URL{Scheme: c.scheme, Host: host + ":8080"}
		var got []string
		for _, proxy := range []route.Proxy{routes.Discovery(u), routes.Port(host), routes.Login(u), routes.Upgrade(u)} {
			got = append(got, max(proxy.Host, "-"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %v goes by %v, want %s", c.scheme, c.env, got, c.want)
		}
	}
}

// A further entry never sends a host to the proxy, and a host's own name exempts it.
func FuzzNoProxy(f *testing.F) {
	f.Add("10.0.0.0/8,.svc", "10.1.2.3")
	f.Add("*.a|b,,", "x.a")
	f.Fuzz(func(t *testing.T, list, name string) {
		direct := func(list, host string) bool {
			return route.New(spec.Preview(nil, config.Env{"http_proxy": "http://v:1", "no_proxy": list}, "")).Port(host).Direct()
		}
		if direct("x,"+list, name) && !direct("x,"+list+",y", name) || !direct(list+","+host, host) || !direct(list, "localhost") {
			t.Fatalf("no_proxy=%q and the host %q", list, name)
		}
	})
}
