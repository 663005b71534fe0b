// Package truststore finds and reads the file of certificates that Java trusts by default.
package truststore

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

const sizeLimit = 16 << 20

// Store is a trust store of Java's. Its Path is empty if none was found.
type Store struct {
	Path string
	// Chosen is set if an option of the JVM names the store.
	Chosen   bool
	password string
}

// Find returns the store that a JVM with some system properties takes.
// homes are the directories in which its runtime may be, the likeliest first.
func Find(properties map[string]string, homes ...string) Store {
	store := Store{password: properties["javax.net.ssl.trustStorePassword"]}
	// Java, too, passes over a store that does not exist.
	if named := properties["javax.net.ssl.trustStore"]; isFile(named) {
		store.Path = named
		store.Chosen = true
		return store
	}
	for _, home := range homes {
		for _, name := range []string{"lib/security/jssecacerts", "lib/security/cacerts", "jre/lib/security/cacerts"} {
			if path := filepath.Join(home, name); home != "" && isFile(path) {
				store.Path = path
				return store
			}
		}
	}
	return store
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Certificates returns what the store trusts, in DER.
func (s Store) Certificates() ([][]byte, error) {
	if s.Path == "" {
		return nil, errors.New("there is no lib/security/cacerts beside Java or in JAVA_HOME")
	}
	data, err := files.Read(s.Path, sizeLimit)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte(jksMagic)) {
		return readJKS(data)
	}
	certs, err := pkcs12.DecodeTrustStore(data, s.password)
	if err != nil && s.password != "" {
		// From Java 18 on, cacerts has no password, and Java takes any for it.
		if open, openErr := pkcs12.DecodeTrustStore(data, ""); openErr == nil {
			certs = open
			err = nil
		}
	}
	var all [][]byte
	for _, cert := range certs {
		all = append(all, cert.Raw)
	}
	return all, err
}
