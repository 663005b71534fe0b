package spec

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/truststore"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const bundleLimit = 1 << 20

// caFileSource is the source of the one -cert that the launcher adds.
const caFileSource = "LAUNCHER_CA_FILE"

// readCertificateOptions reads LAUNCHER_CA_FILE and each -cert.
func (p *parser) readCertificateOptions() {
	for _, o := range p.options {
		path, inFile := strings.CutPrefix(o.value, "@")
		if o.name != optCert || inFile && !p.mayOpen(path, o.source) {
			continue
		}
		isCAFile := o.source == caFileSource
		certs, err := readCertificates(o.value, isCAFile)
		switch {
		case err == nil:
			p.Certificates = append(p.Certificates, certs...)
			p.OnlyCertificates = p.OnlyCertificates || !isCAFile
		case !isCAFile: // the agent, too, would only warn
			p.warn("ignoring %s: %v", o.source, err)
		case errors.Is(err, fs.ErrNotExist):
			// Its volume may be optional, and the agent may not need it.
			p.MissingCAFile = fmt.Sprintf("%s=%s does not exist", o.source, quotePath(path))
			p.warn("%s, so only Java's own trust store counts", p.MissingCAFile)
		default:
			p.problem(fmt.Sprintf("cannot use %s=%s: %v", o.source, quotePath(path), err),
				"set "+o.source+" to a readable file that has PEM certificates, and no key")
		}
	}
}

// readTrust sets the certificates that the agent is to trust.
//
// The agent's -cert replaces Java's trust store, and that is what its users get.
// LAUNCHER_CA_FILE only adds to the store, so the store's certificates go with it.
func (p *parser) readTrust() {
	p.readCertificateOptions()
	if len(p.Certificates) == 0 || p.OnlyCertificates || !p.mayUseHTTPS() || p.files != allFiles {
		return
	}
	properties := p.Java.Properties()
	if properties["javax.net.ssl.keyStore"] != "" {
		p.ignoreCAFile("with it the agent would not present its own certificate from -Djavax.net.ssl.keyStore")
		return
	}
	store := truststore.Find(properties, p.Java.Home(), p.Env.Get("JAVA_HOME"))
	own, err := store.Certificates()
	switch {
	case err == nil:
		p.Certificates = append(p.Certificates, own...)
	case store.Chosen:
		p.ignoreCAFile(fmt.Sprintf("cannot add it to the trust store %s: %v", quotePath(store.Path), err))
	default:
		p.warn("trusting only %s: cannot read Java's own trust store: %v", caFileSource, err)
	}
}

// ignoreCAFile leaves Java with the trust that it has without the launcher, which may be what it needs.
func (p *parser) ignoreCAFile(why string) {
	p.Certificates = nil
	p.warn("ignoring %s: %s", caFileSource, why)
}

// mayUseHTTPS is false if all URLs are http, since Java follows no redirect to another scheme.
func (a *Agent) mayUseHTTPS() bool {
	return a.Mode == Deprecated || slices.ContainsFunc(a.URLs, func(u URL) bool { return u.Scheme == "https" })
}

// readCertificates takes PEM text, or "@" and the name of a PEM or DER file.
func readCertificates(value string, refuseKey bool) ([][]byte, error) {
	data := []byte(value)
	if path, ok := strings.CutPrefix(value, "@"); ok {
		var err error
		data, err = files.Read(path, bundleLimit)
		if err != nil {
			return nil, err
		}
		if _, err := x509.ParseCertificate(data); err == nil {
			return [][]byte{data}, nil
		}
		data = text.Decode(data)
	}
	if refuseKey && bytes.Contains(data, []byte("PRIVATE KEY-----")) {
		return nil, errors.New("it holds a private key, which every build could read")
	}
	// Files get joined with no newline between them, each with its own byte
	// order mark, and get indented or folded by YAML. Base64 survives all that.
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	var certs [][]byte
	for i, part := range bytes.Split(data, []byte(begin))[1:] {
		body, _, ended := bytes.Cut(part, []byte(end))
		block, _ := pem.Decode(fmt.Appendf(nil, "%s\n%s\n%s\n", begin, bytes.Join(bytes.Fields(body), nil), end))
		if !ended || block == nil || len(block.Bytes) == 0 {
			return nil, fmt.Errorf("certificate %d in it is damaged", i+1)
		}
		certs = append(certs, block.Bytes)
	}
	if len(certs) == 0 {
		return nil, errors.New("it holds no certificate")
	}
	return certs, nil
}
