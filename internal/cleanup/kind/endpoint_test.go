package kind

import (
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

func TestDockerHost(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]string{
		"unix:///a.sock": "unix:///a.sock", "/a.sock": "unix:///a.sock", "unix://": "unix:///var/run/docker.sock",
		"tcp://d:1": "tcp://d:1", "d:1": "tcp://d:1", "tcp://d": "tcp://d:2375", "tcp://:1": "tcp://localhost:1", "ssh://d": "",
	} {
		found, err := endpoints(config.Env{"DOCKER_HOST": host}, nil)
		if (err != nil) != (want == "") || err == nil && found[0].String() != want {
			t.Errorf("%s gives %v and %v, want %s", host, found, err, want)
		}
	}
}

func TestCommandHosts(t *testing.T) {
	t.Parallel()
	got := commandHosts([]string{"sh", "-c", "dockerd -H unix:///a --host=unix:///b --containerd=unix:///c"})
	if !slices.Equal(got, []string{"unix:///a", "unix:///b"}) {
		t.Errorf("got %q", got)
	}
}
