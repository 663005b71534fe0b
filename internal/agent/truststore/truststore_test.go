package truststore_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/truststore"
)

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestFindTakesJavasOrder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"a/lib/security/cacerts", "b/lib/security/cacerts", "b/lib/security/jssecacerts", "own"} {
		write(t, filepath.Join(dir, name), nil)
	}
	for _, c := range []struct{ named, home, want string }{
		{"", "a", "a/lib/security/cacerts"},
		{"", "b", "b/lib/security/jssecacerts"},
		{"own", "b", "own"},
		{"missing", "a", "a/lib/security/cacerts"},
	} {
		properties := map[string]string{"javax.net.ssl.trustStore": filepath.Join(dir, c.named)}
		store := truststore.Find(properties, filepath.Join(dir, "wrapper"), filepath.Join(dir, c.home))
		if store.Path != filepath.Join(dir, c.want) || store.Chosen != (c.want == "own") {
			t.Errorf("%+v finds %+v", c, store)
		}
	}
}

// The conformance suite reads the stores that keytool writes.
func TestJKSIsReadWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	number := func(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
	aliasAndTime := []byte("\x00\x01a12345678")
	certificate := func(der string) []byte { return slices.Concat([]byte("\x00\x05X.509"), number(4), []byte(der)) }
	whole := slices.Concat(
		number(0xfeedfeed), number(2), number(2),
		number(1), aliasAndTime, number(3), []byte("key"), number(2), certificate("leaf"), certificate("next"),
		number(2), aliasAndTime, certificate("root"),
	)
	store := truststore.Store{Path: filepath.Join(t.TempDir(), "cacerts")}
	for size := range whole {
		write(t, store.Path, whole[:size])
		if certs, err := store.Certificates(); err == nil {
			t.Errorf("the first %d bytes give %q", size, certs)
		}
	}
	write(t, store.Path, whole)
	if certs, err := store.Certificates(); err != nil || fmt.Sprintf("%s", certs) != "[leaf root]" {
		t.Errorf("got %q, %v", certs, err)
	}
}
