package kind

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const configLimit = 1 << 20

func configDir(env config.Env) string {
	return cmp.Or(env.Get("DOCKER_CONFIG"), filepath.Join(env.Get("HOME"), ".docker"))
}

// contextName returns the Docker context that the docker command would use, or "" for the default one.
func contextName(env config.Env) string {
	var file struct{ CurrentContext string }
	data, _ := files.Read(filepath.Join(configDir(env), "config.json"), configLimit)
	_ = json.Unmarshal(text.Decode(data), &file) // the docker command also goes on without that file
	if name := cmp.Or(env.Get("DOCKER_CONTEXT"), file.CurrentContext); name != "default" {
		return name
	}
	return ""
}

// contextEndpoint reads what docker context create has stored.
func contextEndpoint(name string, env config.Env) (endpoint, error) {
	var meta struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	contexts := filepath.Join(configDir(env), "contexts")
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	data, err := files.Read(filepath.Join(contexts, "meta", id, "meta.json"), configLimit)
	if err != nil {
		return endpoint{}, err
	}
	if err := json.Unmarshal(data, &meta); err != nil {
		return endpoint{}, err
	}
	docker := meta.Endpoints.Docker
	e, err := parseHost(docker.Host, nil)
	if err != nil || e.network != "tcp" {
		return e, err
	}
	if certs := filepath.Join(contexts, "tls", id, "docker"); exists(certs) || docker.SkipTLSVerify {
		e.tls, err = loadTLS(certs, !docker.SkipTLSVerify)
	}
	return e, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
