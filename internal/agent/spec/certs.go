package spec

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const bundleLimit = 1 << 20

// certificates turns LAUNCHER_CA_FILE and each -cert into one option for each
// certificate, since the agent reads only the first one of a value.
func (p *parser) certificates() (all [][]byte) {
	var split options
	for _, o := range p.options {
		path, inFile := strings.CutPrefix(o.value, "@")
		if o.name != optCert || inFile && !p.mayOpen(path, o.source) {
			split = append(split, o)
			continue
		}
		certs, err := readCertificates(o.value)
		switch {
		case err == nil:
		case o.rank == fromVariable:
			p.problem(fmt.Sprintf("cannot use %s=%q: %v", o.source, o.value[1:], err),
				"set "+o.source+" to a readable file of PEM certificates")
		default: // the agent, too, would only warn
			p.warnings = append(p.warnings, fmt.Sprintf("ignoring %s: %v", o.source, err))
		}
		for _, der := range certs {
			o.value = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
			split = append(split, o)
		}
		all = append(all, certs...)
	}
	p.options = split
	return all
}

// readCertificates takes PEM text, or "@" and the name of a PEM or DER file.
func readCertificates(value string) ([][]byte, error) {
	data := []byte(value)
	if path, ok := strings.CutPrefix(value, "@"); ok {
		var err error
		if data, err = files.Read(path, bundleLimit); err != nil {
			return nil, err
		}
		if _, err := x509.ParseCertificate(data); err == nil {
			return [][]byte{data}, nil
		}
		data = text.Decode(data)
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
