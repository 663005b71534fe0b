package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// answerLimit is above the largest object that etcd stores.
const answerLimit = 4 << 20

// Client acts on one pod, as that pod.
type Client struct {
	Pod     Pod
	rest    *rest.RESTClient
	account Account
	// evicts is set once an eviction has worked where a deletion is forbidden.
	evicts atomic.Bool
}

// Client prepares requests to KUBERNETES_SERVICE_HOST. It reads no kubeconfig,
// which in these pods points at a nested cluster.
func (a Account) Client() (*Client, error) {
	host := a.Env.Get("KUBERNETES_SERVICE_HOST")
	pod := a.Pod()
	token, err := a.read("token")
	switch {
	case host == "":
		return nil, withHint(errors.New("KUBERNETES_SERVICE_HOST is not set"),
			"outside Kubernetes, set LAUNCHER_SELF_DELETE=never")
	case token == "":
		err = cmp.Or(err, errors.New("the file is empty"))
		return nil, withHint(fmt.Errorf("there is no service account token in %s: %w", a.Dir, err),
			"mount a token into this container or into a sidecar's, or set LAUNCHER_SELF_DELETE=never")
	case pod.Name == "" || pod.Namespace == "":
		return nil, withHint(errors.New("the token does not name this pod"),
			"set POD_NAME, POD_NAMESPACE and POD_UID through the downward API")
	}
	server := &url.URL{Scheme: "https", Host: net.JoinHostPort(host, cmp.Or(a.Env.Get("KUBERNETES_SERVICE_PORT"), "443"))}
	transport, err := rest.TransportFor(&rest.Config{
		Host: server.String(), UserAgent: "jnlp-launcher",
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(a.Dir, "ca.crt"), NextProtos: []string{"http/1.1"}},
		Proxy:           func(*http.Request) (*url.URL, error) { return nil, nil }, //nolint:nilnil // that means no proxy
	})
	if err != nil {
		return nil, withHint(fmt.Errorf("cannot use ca.crt in %s: %w", a.Dir, files.WithoutPath(err)),
			"project the ConfigMap kube-root-ca.crt into the same directory as the token")
	}
	// Without a client of its own, rest follows redirects, and takes the token along.
	client, err := rest.NewRESTClient(server, "/api/v1", rest.ClientContentConfig{}, nil, &http.Client{
		Transport:     bounded{transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make a client for %s: %w", server, err)
	}
	return &Client{Pod: pod, rest: client, account: a}, nil
}

// dateKey marks a *time.Time in a request's context, which gets the answer's Date header.
type dateKey struct{}

// bounded limits each answer, and drops the warnings that rest would print.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	answer, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		answer.Header.Del("Warning")
		if date, wanted := request.Context().Value(dateKey{}).(*time.Time); wanted {
			*date, _ = http.ParseTime(answer.Header.Get("Date")) // without it, the clocks are taken to agree
		}
		answer.Body = http.MaxBytesReader(nil, answer.Body, answerLimit)
	}
	return answer, err
}

// requestBody is what the launcher sends.
type requestBody interface {
	deleteOptions | eviction | event
}

// send makes one request in the pod's namespace, and returns the answer's body.
func send[Body requestBody](ctx context.Context, c *Client, request *rest.Request, body Body) ([]byte, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	token, err := c.account.read("token") // the kubelet may have renewed it
	if err != nil {
		return nil, err
	}
	answer, err := request.Namespace(c.Pod.Namespace).
		SetHeader("Authorization", "Bearer "+token).
		SetHeader("Content-Type", "application/json").
		Body(encoded).MaxRetries(0).DoRaw(ctx)
	failed, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return answer, err
	}
	var status metav1.Status
	_ = json.Unmarshal(answer, &status) // a proxy may answer in any form
	code := int(failed.ErrStatus.Code)
	seconds, _ := apierrors.SuggestsClientDelay(failed)
	message := text.Excerpt(cmp.Or(status.Message, http.StatusText(code)))
	return nil, failure{
		error:         fmt.Errorf("the API server answers %d: %s", code, message),
		code:          code,
		fromAPIServer: status.Kind == "Status",
		retryAfter:    time.Duration(seconds) * time.Second,
	}
}
