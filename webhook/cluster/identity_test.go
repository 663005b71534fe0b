package cluster_test

import (
	"bytes"
	"crypto/x509"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/cluster"
)

const host = "launcher-webhook.launcher-system.svc"

func newIdentity(t *testing.T) *cluster.Identity {
	t.Helper()
	identity, err := cluster.NewIdentity(host)
	if err != nil {
		t.Fatal(err)
	}
	return identity
}

func trusts(bundle []byte, identity *cluster.Identity) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := identity.Certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host})
	return err == nil
}

func TestTheBundleKeepsTheNewestPods(t *testing.T) {
	first, second := newIdentity(t), newIdentity(t)
	bundle := first.AddTo([]byte("no certificate"))
	if !trusts(bundle, first) || trusts(bundle, second) {
		t.Fatalf("the first pod alone must be trusted by:\n%s", bundle)
	}
	for range cluster.MaxAuthorities - 1 {
		bundle = second.AddTo(bundle)
	}
	if !trusts(bundle, first) || !trusts(bundle, second) {
		t.Fatalf("both must be trusted by:\n%s", bundle)
	}
	bundle = second.AddTo(bundle)
	if trusts(bundle, first) || bytes.Count(bundle, []byte("BEGIN")) != cluster.MaxAuthorities {
		t.Errorf("the oldest has not made room:\n%s", bundle)
	}
}
