package kind_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
)

// daemon is a stand-in for the Engine API, on a socket of the test's own.
type daemon struct {
	name string

	mu sync.Mutex
	// clusters has each container's cluster, or "" for one that is not kind's.
	clusters map[string]string
	// failures is how many removals fail before one works.
	failures int
	changes  []string
}

func (d *daemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Method != http.MethodGet {
		d.changes = append(d.changes, r.Method)
	}
	switch {
	case r.URL.Path == "/info":
		_, _ = fmt.Fprintf(w, `{"Name":%q}`, d.name)
	case r.URL.Path == "/containers/json":
		d.list(w)
	case r.Method == http.MethodDelete && d.failures > 0:
		d.failures--
		http.Error(w, `{"message":"did not receive an exit event"}`, http.StatusInternalServerError)
	case r.Method == http.MethodDelete:
		delete(d.clusters, path.Base(r.URL.Path))
	}
}

func (d *daemon) list(w http.ResponseWriter) {
	type container struct {
		ID     string
		Labels map[string]string
	}
	var all []container
	for id, cluster := range d.clusters {
		c := container{ID: id}
		if cluster != "" {
			c.Labels = map[string]string{"io.x-k8s.kind.cluster": cluster}
		}
		all = append(all, c)
	}
	_ = json.NewEncoder(w).Encode(all)
}

// start returns a remover for the daemon. Its pod has this machine's host name.
func (d *daemon) start(t *testing.T) kind.Remover {
	t.Helper()
	dir, err := os.MkdirTemp("", "kind") // the path of a socket must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", dir+"/docker.sock")
	if err != nil {
		t.Fatal(err)
	}
	d.clusters = map[string]string{"a1": "a", "a2": "a", "b1": "b", "db": ""}
	server := httptest.NewUnstartedServer(d)
	server.Listener = listener
	server.Start()
	t.Cleanup(server.Close)
	env := config.Env{"DOCKER_HOST": "unix://" + dir + "/docker.sock", "POD_NAME": hostname()}
	return kind.Remover{Env: env, Account: kube.Account{Dir: dir, Env: env}, Killed: func(kind.Finding) {}}
}

func hostname() string {
	name, _ := os.Hostname()
	return name
}

func TestRemove(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		daemon *daemon
		named  config.Globs
		left   string
	}{
		"the pod's daemon loses kind's nodes alone": {&daemon{name: hostname()}, nil, "db"},
		"a removal that fails is retried":           {&daemon{name: hostname(), failures: 4}, nil, "db"},
		"the node's daemon loses nothing":           {&daemon{name: "the-node"}, nil, "a1 a2 b1 db"},
		"named clusters go from any daemon":         {&daemon{name: "the-node"}, config.Globs{"a*"}, "b1 db"},
	} {
		remover := c.daemon.start(t)
		remover.Named = c.named
		findings := remover.Remove(t.Context())
		left := strings.Join(slices.Sorted(maps.Keys(c.daemon.clusters)), " ")
		if len(findings) != 1 || findings[0].Err != nil || left != c.left {
			t.Errorf("%s: %s are left, and the findings are %+v", name, left, findings)
		}
		// Only killing frees cgroups, so all of that comes first.
		if i := slices.Index(c.daemon.changes, http.MethodDelete); i >= 0 && slices.Contains(c.daemon.changes[i:], http.MethodPost) {
			t.Errorf("%s: the requests are %v", name, c.daemon.changes)
		}
	}
}

func TestInspectChangesNothing(t *testing.T) {
	t.Parallel()
	d := &daemon{name: hostname()}
	findings := d.start(t).Inspect(t.Context())
	if len(findings) != 1 || !slices.Equal(findings[0].Ours, []string{"a", "b"}) || findings[0].Nodes != 3 || len(d.changes) > 0 {
		t.Errorf("the findings are %+v, after %v", findings, d.changes)
	}
}

func TestARemovalThatRunsOutOfTimeSaysSo(t *testing.T) {
	t.Parallel()
	remover := (&daemon{name: hostname(), failures: 1 << 30}).start(t)
	ctx, cancel := context.WithCancel(t.Context())
	remover.Killed = func(kind.Finding) { cancel() }
	findings := remover.Remove(ctx)
	if len(findings) != 1 || !strings.Contains(fmt.Sprint(findings[0].Err), "cannot remove 2 kind clusters (a, b)") {
		t.Errorf("the findings are %+v", findings)
	}
}

func TestPing(t *testing.T) {
	t.Parallel()
	env := (&daemon{}).start(t).Env
	if err := kind.Ping(t.Context(), env); err != nil {
		t.Error(err)
	}
	env["DOCKER_HOST"] += ".missing"
	if err := kind.Ping(t.Context(), env); !strings.Contains(fmt.Sprint(err), "docker.sock.missing") {
		t.Errorf("without a daemon the error is %v", err)
	}
}
