// Package kube talks to the API server about this pod, and no other.
package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const tokenLimit = 64 << 10

// Pod identifies this pod. The host name is no source for it: hostNetwork,
// spec.hostname and long names all make it another pod's name, or none.
type Pod struct {
	Name, Namespace, UID string
}

// String returns namespace/name.
func (p Pod) String() string {
	return p.Namespace + "/" + p.Name
}

// Account is the pod's service account, and what the environment says of the pod.
type Account struct {
	Dir string
	Env config.Env
}

func (a Account) read(name string) (string, error) {
	data, err := files.Read(filepath.Join(a.Dir, name), tokenLimit)
	return text.Trim(string(text.Decode(data))), err
}

// Pod returns the pod that the token is bound to, else the one that the
// variables name. Its Name is empty if neither does.
func (a Account) Pod() Pod {
	token, _ := a.read("token")
	claimed, _ := claims(token)
	if claimed.Name != "" && claimed.Namespace != "" {
		return claimed
	}
	namespace, _ := a.read("namespace")
	return Pod{
		Name:      a.Env.Get("POD_NAME"),
		Namespace: cmp.Or(a.Env.Get("POD_NAMESPACE"), claimed.Namespace, namespace),
		UID:       a.Env.Get("POD_UID"),
	}
}

// tokenExpired reports whether the token may have expired, at a time of the API server's clock if that is known.
func (a Account) tokenExpired(serverTime time.Time) bool {
	token, _ := a.read("token")
	_, expires := claims(token)
	now := cmp.Or(serverTime, time.Now())
	return expires > 0 && time.Unix(expires, 0).Sub(now) < time.Minute
}

// claims reads a token without verifying it, which is the API server's job.
func claims(token string) (pod Pod, expires int64) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return Pod{}, 0
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	var claimed struct {
		Exp        int64
		Kubernetes struct {
			Namespace string
			Pod       struct{ Name, UID string }
		} `json:"kubernetes.io"`
	}
	if err != nil || json.Unmarshal(payload, &claimed) != nil {
		return Pod{}, 0
	}
	k := claimed.Kubernetes
	return Pod{Name: k.Pod.Name, Namespace: k.Namespace, UID: k.Pod.UID}, claimed.Exp
}
