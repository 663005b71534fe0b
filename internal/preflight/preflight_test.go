package preflight_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
)

func TestNetwork(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]cause.Reason{200: "", 404: cause.ListenerNotFound, 403: cause.UnexpectedResponse, 503: cause.ControllerUnavailable} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Secret-Key") != "" {
				t.Error("preflight has sent the secret")
			}
			w.WriteHeader(status)
		}))
		agent := spec.Configure([]string{"-webSocket", "-url", server.URL, "secret", "name"}, nil, "", nil)
		if got := preflight.Network(t.Context(), agent).Failure(); got.Reason != want || got.Outage != (status == 503) {
			t.Errorf("%d gives %+v", status, got)
		}
		server.Close()
	}
}
