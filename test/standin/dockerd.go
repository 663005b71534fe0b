package standin

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// dockerd imitates the Engine API. Each file in its directory is a container,
// and holds the name of its kind cluster, or nothing.
type dockerd struct {
	dir, name, mode string
	failures        atomic.Int64
	killed          sync.Map
}

// Dockerd runs a daemon until a signal ends it, which closes its socket at once, as the real one does.
func Dockerd(args []string) error {
	d, flags := &dockerd{}, flag.NewFlagSet("dockerd", flag.ExitOnError)
	hostname, _ := os.Hostname()
	host := flags.String("H", "unix:///var/run/docker.sock", "where to listen")
	certs := flags.String("certs", "", "directory with cert.pem and key.pem, which clients must have too")
	failures := flags.Int64("fail", 0, "removals that fail before one works")
	flags.StringVar(&d.dir, "dir", "nodes", "the containers")
	flags.StringVar(&d.name, "name", hostname, "the host name to report")
	flags.StringVar(&d.mode, "mode", "", "hang, garbage, flood, podman, or liar: it reports removals and makes none")
	_ = flags.Parse(args) // it exits on an error
	d.failures.Store(*failures)
	network, address, _ := strings.Cut(*host, "://")
	if network == "unix" {
		_ = os.MkdirAll(filepath.Dir(address), 0o755)
		_ = os.Remove(address)
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	if *certs != "" {
		cert, _ := os.ReadFile(*certs + "/cert.pem")
		key, _ := os.ReadFile(*certs + "/key.pem")
		config := Certificate{cert, key}.server()
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AppendCertsFromPEM(cert)
		listener = tls.NewListener(listener, config)
	}
	fmt.Println("API listen on", address)
	return http.Serve(listener, http.HandlerFunc(d.serve)) //nolint:gosec // tests need it to hang
}

func (d *dockerd) serve(w http.ResponseWriter, r *http.Request) {
	fmt.Println("dockerd:", r.Method, r.URL.RequestURI())
	if d.mode == "podman" {
		w.Header().Set("Libpod-Api-Version", "4.3.1")
	}
	switch path := r.URL.Path; {
	case d.mode == "hang":
		time.Sleep(time.Hour)
	case d.mode == "garbage":
		_, _ = io.WriteString(w, "\x1b[2J<html>")
	case d.mode == "flood":
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("[", 64<<10))
		}
	case path == "/info":
		_, _ = fmt.Fprintf(w, `{"Name":%q}`, d.name)
	case path == "/containers/json":
		d.list(w)
	case path == "/volumes":
		_, _ = io.WriteString(w, `{"Volumes":[{"Name":"var-a","Labels":{"a":"true"}},{"Name":"unrelated","Labels":{}}]}`)
	case strings.HasSuffix(path, "/stop"): // every container ignores SIGTERM
		for _, killed := d.killed.Load(filepath.Dir(path)); !killed; _, killed = d.killed.Load(filepath.Dir(path)) {
			time.Sleep(time.Millisecond)
		}
	case strings.HasSuffix(path, "/kill"):
		d.killed.Store(filepath.Dir(path), true)
	case r.Method != http.MethodDelete || d.mode == "liar" || strings.HasPrefix(path, "/volumes/"):
	case d.failures.Add(-1) >= 0:
		http.Error(w, `{"message":"could not kill: tried to kill container, but did not receive an exit event"}`, http.StatusInternalServerError)
	case os.Remove(filepath.Join(d.dir, filepath.Base(path))) != nil:
		http.NotFound(w, r)
	}
}

// list ignores filters, which a client must survive.
func (d *dockerd) list(w io.Writer) {
	type container struct {
		ID     string `json:"Id"`
		Names  []string
		Labels map[string]string
	}
	containers := []container{}
	entries, _ := os.ReadDir(d.dir)
	for _, entry := range entries {
		c := container{ID: entry.Name(), Names: []string{"/" + entry.Name()}}
		if cluster, _ := os.ReadFile(filepath.Join(d.dir, entry.Name())); len(cluster) > 0 {
			c.Labels = map[string]string{"io.x-k8s.kind.cluster": strings.TrimSpace(string(cluster))}
		}
		containers = append(containers, c)
	}
	_ = json.NewEncoder(w).Encode(containers)
}
