// Package kind removes nested kind clusters, and inspects their daemon, over the Docker Engine API.
package kind

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// endpoint is where a daemon may listen.
type endpoint struct {
	network, address string
	tls              *tls.Config
	// configured is set if DOCKER_HOST names it, so that a daemon is expected there.
	configured bool
	// owned is set if the daemon descends from this process.
	owned bool
}

func (e endpoint) String() string {
	return e.network + "://" + e.address
}

// endpoints returns DOCKER_HOST, else the current Docker context, else the usual sockets that exist. command is
// a sidecar's, which may tell its daemon where to listen.
func endpoints(env config.Env, command []string) ([]endpoint, error) {
	if host := env.Get("DOCKER_HOST"); host != "" {
		e, err := parseHost(host, env)
		if err != nil {
			return nil, fmt.Errorf("cannot use DOCKER_HOST=%q: %w", text.Excerpt(host), err)
		}
		return []endpoint{e}, nil
	}
	if name := contextName(env); name != "" {
		e, err := contextEndpoint(name, env)
		if err != nil {
			return nil, fmt.Errorf("cannot use the Docker context %q: %w", text.Excerpt(name), err)
		}
		return []endpoint{e}, nil
	}
	var found []endpoint
	var seen []fs.FileInfo
	for _, host := range append(commandHosts(command), usualSockets(env)...) {
		path := strings.TrimPrefix(host, "unix://")
		info, err := os.Stat(path)
		if err == nil && !slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			found = append(found, endpoint{network: "unix", address: path})
			seen = append(seen, info)
		}
	}
	return found, nil
}

func usualSockets(env config.Env) []string {
	runtime := cmp.Or(env.Get("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Getuid()))
	return []string{
		"/var/run/docker.sock",
		runtime + "/docker.sock",
		"/run/podman/podman.sock",
		runtime + "/podman/podman.sock",
	}
}

// commandHosts finds the values of -H and --host.
func commandHosts(command []string) (hosts []string) {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		for _, scheme := range []string{"unix://", "tcp://"} {
			flag, address, found := strings.Cut(word, scheme)
			if found && slices.Contains([]string{"", "-H", "-H=", "--host="}, flag) {
				hosts = append(hosts, scheme+address)
			}
		}
	}
	return hosts
}

func parseHost(host string, env config.Env) (endpoint, error) {
	if path, ok := strings.CutPrefix(host, "unix://"); ok {
		return endpoint{network: "unix", address: cmp.Or(path, "/var/run/docker.sock"), configured: true}, nil
	}
	if strings.HasPrefix(host, "/") {
		return endpoint{network: "unix", address: host, configured: true}, nil
	}
	if !strings.Contains(host, "://") {
		host = "tcp://" + host
	}
	u, err := url.Parse(host)
	if err != nil || !slices.Contains([]string{"tcp", "http", "https"}, u.Scheme) {
		return endpoint{}, errors.New("it must be unix://PATH or tcp://HOST:PORT")
	}
	// For the docker command the default port is 2375, also with TLS.
	address := net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "2375"))
	e := endpoint{network: "tcp", address: address, configured: true}
	e.tls, err = clientTLS(u, env)
	return e, err
}

// clientTLS reads the variables of the docker command. Like the entrypoint of
// the official docker image, it also takes the client certificate that a dind
// container has left in DOCKER_TLS_CERTDIR.
func clientTLS(host *url.URL, env config.Env) (*tls.Config, error) {
	dir := env.Get("DOCKER_CERT_PATH")
	verify := env.Get("DOCKER_TLS_VERIFY") != "" || host.Scheme == "https"
	if shared := env.Get("DOCKER_TLS_CERTDIR"); dir == "" && shared != "" && cmp.Or(host.Port(), "2375") != "2375" {
		if exists(filepath.Join(shared, "client", "cert.pem")) {
			dir = filepath.Join(shared, "client")
			verify = true
		}
	}
	if !verify && env.Get("DOCKER_TLS") == "" {
		return nil, nil //nolint:nilnil // no TLS
	}
	return loadTLS(cmp.Or(dir, configDir(env)), verify)
}

// loadTLS reads ca.pem, cert.pem and key.pem, as far as they exist.
func loadTLS(dir string, verify bool) (*tls.Config, error) {
	c := &tls.Config{InsecureSkipVerify: !verify} //nolint:gosec // DOCKER_TLS without DOCKER_TLS_VERIFY asks for that
	if ca, err := files.Read(filepath.Join(dir, "ca.pem"), 1<<20); err == nil {
		c.RootCAs = x509.NewCertPool()
		c.RootCAs.AppendCertsFromPEM(text.Decode(ca))
	}
	cert, err := tls.LoadX509KeyPair(filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	if err == nil {
		c.Certificates = []tls.Certificate{cert}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot load the client certificate in %s: %w", dir, err)
	}
	return c, nil
}
