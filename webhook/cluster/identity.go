package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/cert"
)

const (
	validity = 10 * 365 * 24 * time.Hour
	// MaxAuthorities is the most that a caBundle keeps. The oldest go first, and a pod that still runs adds its own again.
	// So this must be more than the number of pods during a rollout.
	MaxAuthorities = 16
)

// Identity is a certificate whose key exists only in this process.
// A key that Helm made would be in the release's Secret, which any pod of that namespace can mount.
type Identity struct {
	Certificate tls.Certificate
	authority   []byte
}

// NewIdentity makes a certificate for a host name, from an authority of its own.
func NewIdentity(host string) (*Identity, error) {
	options := cert.SelfSignedCertKeyOptions{Host: host, MaxAge: validity}
	chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(options)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: certificate.Certificate[1]})
	return &Identity{Certificate: certificate, authority: authority}, nil
}

// Publish makes the API server trust this identity, by the caBundle of a MutatingWebhookConfiguration.
// It fails if the configuration has changed since it was read.
func (i *Identity) Publish(
	ctx context.Context, configurations dynamic.ResourceInterface, object *unstructured.Unstructured,
) error {
	var configuration admissionv1.MutatingWebhookConfiguration
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configuration); err != nil {
		return err
	}
	if len(configuration.Webhooks) == 0 {
		return errors.New("the configuration has no webhook")
	}
	bundle := configuration.Webhooks[0].ClientConfig.CABundle
	if bytes.Contains(bundle, i.authority) {
		return nil
	}
	patch, err := bundlePatch(configuration.ResourceVersion, i.AddTo(bundle))
	if err != nil {
		return err
	}
	_, err = configurations.Patch(ctx, configuration.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
	return err
}

// AddTo returns a caBundle with this identity's authority as its newest.
func (i *Identity) AddTo(bundle []byte) []byte {
	var authorities [][]byte
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		authorities = append(authorities, pem.EncodeToMemory(block))
	}
	authorities = append(authorities, i.authority)
	return slices.Concat(authorities[max(len(authorities)-MaxAuthorities, 0):]...)
}

// bundlePatch returns a JSON patch that sets the caBundle. The API server refuses it for any other resourceVersion.
func bundlePatch(resourceVersion string, bundle []byte) ([]byte, error) {
	return json.Marshal([]map[string]string{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": resourceVersion},
		{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": base64.StdEncoding.EncodeToString(bundle)},
	})
}
