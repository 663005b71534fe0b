//go:build jenkins

package jenkins

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// registry stands in for one that may be slow. It has one image, which no node has yet.
type registry struct {
	*httptest.Server
	// blobs are the image's parts, by their digests.
	blobs           map[string][]byte
	manifest, layer string
	// fast is closed when the layer may come at full speed.
	fast chan struct{}
}

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// newRegistry serves a directory as an image.
// It listens on the loopback address, the only one from which containerd pulls without TLS.
func newRegistry(dir string) (*registry, error) {
	layer, err := exec.Command("tar", "-C", dir, "-cf", "-", ".").Output()
	if err != nil {
		return nil, err
	}
	r := &registry{blobs: map[string][]byte{}, fast: make(chan struct{})}
	r.layer = r.add(layer)
	config := fmt.Appendf(nil, `{"architecture": %q, "os": "linux", "config": {"Env": ["PATH=/usr/local/bin:/bin"]},
		"rootfs": {"type": "layers", "diff_ids": [%q]}}`, runtime.GOARCH, r.layer)
	r.manifest = r.add(fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q,
		"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d},
		"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": %q, "size": %d}]}`,
		manifestType, r.add(config), len(config), r.layer, len(layer)))
	r.Server = httptest.NewServer(r)
	return r, nil
}

func (r *registry) add(blob []byte) (digest string) {
	digest = fmt.Sprintf("sha256:%x", sha256.Sum256(blob))
	r.blobs[digest] = blob
	return digest
}

func (r *registry) image() string {
	return strings.TrimPrefix(r.URL, "http://") + "/image@" + r.manifest
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	digest := path.Base(request.URL.Path)
	blob, ok := r.blobs[digest]
	if !ok {
		http.NotFound(w, request)
		return
	}
	if digest == r.manifest {
		w.Header().Set("Content-Type", manifestType)
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(blob)))
	if digest == r.layer {
		blob = r.trickle(w, request, blob)
	}
	_, _ = w.Write(blob) // containerd reports a short one
}

// trickle sends a byte each second, so that containerd does not give up, and returns the rest.
func (r *registry) trickle(w http.ResponseWriter, request *http.Request, blob []byte) []byte {
	for {
		select {
		case <-r.fast:
			return blob
		case <-request.Context().Done():
			return nil
		case <-time.After(time.Second):
			_, _ = w.Write(blob[:1])
			_ = http.NewResponseController(w).Flush()
			blob = blob[1:]
		}
	}
}
