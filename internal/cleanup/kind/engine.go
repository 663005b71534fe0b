package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	clusterLabel = "io.x-k8s.kind.cluster"
	answerLimit  = 4 << 20
	headerLimit  = 64 << 10
	stopGrace    = 500 * time.Millisecond
)

// engine is a client of one daemon. Its paths name no API version, so that any daemon takes them.
type engine struct {
	endpoint
	transport *http.Transport
	podman    atomic.Bool
}

func newEngine(e endpoint) *engine {
	return &engine{endpoint: e, transport: &http.Transport{
		DialContext:            func(ctx context.Context, _, _ string) (net.Conn, error) { return e.dial(ctx) },
		TLSClientConfig:        e.tls,
		DisableCompression:     true,
		MaxResponseHeaderBytes: headerLimit,
	}}
}

func (e endpoint) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, e.network, e.address)
}

// absent reports whether an error means that no daemon listens.
func absent(err error) bool {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || isDNS && dns.IsNotFound
}

var (
	errNotFound = errors.New("the daemon answers 404")
	errConflict = errors.New("the daemon answers 409")
)

func (e *engine) call(ctx context.Context, method, path string) ([]byte, error) {
	root := "http://docker"
	if e.tls != nil {
		root = "https://" + e.address
	}
	request, err := http.NewRequestWithContext(ctx, method, root+path, nil)
	if err != nil {
		return nil, err
	}
	answer, err := e.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.Header.Get("Libpod-Api-Version") != "" {
		e.podman.Store(true)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, answerLimit))
	switch {
	case answer.StatusCode == http.StatusNotFound:
		return nil, errNotFound
	case answer.StatusCode == http.StatusConflict:
		return nil, fmt.Errorf("%w: %s", errConflict, messageOf(body))
	case answer.StatusCode/100 != 2 && answer.StatusCode != http.StatusNotModified: // 304: it was stopped already
		return nil, fmt.Errorf("the daemon answers %d: %s", answer.StatusCode, messageOf(body))
	}
	return body, err
}

func messageOf(body []byte) string {
	var failure struct{ Message string }
	_ = json.Unmarshal(body, &failure) // otherwise the body is the message
	return text.Excerpt(cmp.Or(failure.Message, string(body)))
}

type (
	node struct {
		ID     string
		Names  []string
		Labels map[string]string
	}
	info          struct{ Name, CgroupDriver string }
	bridgeNetwork struct{ Options map[string]string }
	volumes       struct {
		Volumes []struct {
			Name   string
			Labels map[string]string
		}
	}
)

func get[Answer []node | info | bridgeNetwork | volumes](ctx context.Context, e *engine, path string) (Answer, error) {
	var answer Answer
	body, err := e.call(ctx, http.MethodGet, path)
	if err == nil && json.Unmarshal(body, &answer) != nil {
		start := string(body[:min(len(body), 100)])
		err = fmt.Errorf("the answer is not the Engine API's: %q", text.Line(start, 100))
	}
	return answer, err
}

func labelFilter(label string) string {
	filter, _ := json.Marshal(map[string][]string{"label": {label}}) // strings always encode
	return "filters=" + url.QueryEscape(string(filter))
}

func (n node) isKind() bool {
	_, labelled := n.Labels[clusterLabel]
	return labelled
}

// nodes lists kind's containers. It does not rely on the daemon's filter.
func (e *engine) nodes(ctx context.Context) ([]node, error) {
	all, err := get[[]node](ctx, e, "/containers/json?all=1&"+labelFilter(clusterLabel))
	return slices.DeleteFunc(all, func(n node) bool { return !n.isKind() || n.ID == "" }), err
}

func (n node) path() string {
	return "/containers/" + url.PathEscape(n.ID)
}

// kill returns once the container is dead and its cgroups are gone. That is quick, and removing its volumes is not.
func (e *engine) kill(ctx context.Context, n node) error {
	err := e.change(ctx, http.MethodPost, n.path()+"/kill")
	if errors.Is(err, errConflict) { // 409: it is not running
		return nil
	}
	return err
}

// stop sends the container's own stop signal, and SIGKILL after stopGrace, which the daemon's whole seconds cannot say.
// It must name no signal. After any other than the container's own, Docker would start the container again.
func (e *engine) stop(ctx context.Context, n node) error {
	kill := time.AfterFunc(stopGrace, func() { _ = e.kill(ctx, n) }) // the stop tells of a failure
	defer kill.Stop()
	return e.change(ctx, http.MethodPost, n.path()+"/stop?t=1")
}

// others lists the running containers that are not kind's.
func (e *engine) others(ctx context.Context) ([]node, error) {
	running, err := get[[]node](ctx, e, "/containers/json")
	return slices.DeleteFunc(running, func(n node) bool { return n.isKind() || n.ID == "" }), err
}

// remove makes one attempt at a node and its volumes.
func (e *engine) remove(ctx context.Context, n node) error {
	err := e.change(ctx, http.MethodDelete, n.path()+"?force=1&v=1")
	if err != nil || !e.podman.Load() || len(n.Names) == 0 {
		return err
	}
	// On Podman, kind gives a node a named volume, labelled with the node's name.
	label := strings.TrimPrefix(n.Names[0], "/")
	found, err := get[volumes](ctx, e, "/volumes?"+labelFilter(label+"=true"))
	for _, volume := range found.Volumes {
		if volume.Labels[label] == "true" {
			err = cmp.Or(err, e.change(ctx, http.MethodDelete, "/volumes/"+url.PathEscape(volume.Name)+"?force=1"))
		}
	}
	return err
}

// change acts on a container or a volume. One that is gone needs no change.
func (e *engine) change(ctx context.Context, method, path string) error {
	if _, err := e.call(ctx, method, path); !errors.Is(err, errNotFound) {
		return err
	}
	return nil
}
