package waits_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/waits"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

func TestOnce(t *testing.T) {
	t.Parallel()
	handler := http.NewServeMux()
	handler.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	handler.Handle("/login", http.RedirectHandler("/ready", http.StatusFound))
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	for _, c := range []struct {
		list, want string
		trusted    bool
	}{
		{list: " " + plain.URL + "/ready,\r\n tcp://" + plain.Listener.Addr().String() + " / ,"},
		{list: secure.URL + "/ready", trusted: true},
		{list: secure.URL + "/ready", want: "certificate"},
		{list: plain.URL + "/login?token=hunter2", want: "/login is not ready: it answers 302"},
		{list: "/, /no such/file", want: "/no such/file is not ready: no such file"},
	} {
		w := waits.Waiter{Certificates: func() [][]byte { return nil }}
		if err := w.Dependencies.UnmarshalText([]byte(c.list)); err != nil {
			t.Fatal(err)
		}
		if c.trusted {
			w.Certificates = func() [][]byte { return [][]byte{secure.Certificate().Raw} }
		}
		if got := w.Once(t.Context()); got.Failed() != (c.want != "") || !strings.Contains(got.Message, c.want) {
			t.Errorf("%q: %v, want %q", c.list, got, c.want)
		}
	}
}

func TestBadEntriesAreNamed(t *testing.T) {
	t.Parallel()
	for _, entry := range []string{"dockerd", "localhost:2375", "tcp://db", "tcp://db:99999", "relative/path", "ftp://host/", "http://", "http://host:0/"} {
		if err := new(config.Dependencies).UnmarshalText([]byte("docker, " + entry)); err == nil || !strings.HasSuffix(err.Error(), "its entry 2") {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
