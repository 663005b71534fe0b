package truststore

import (
	"errors"

	"golang.org/x/crypto/cryptobyte"
)

// jksMagic starts a file in Java's own format, in its version 2.
const jksMagic = "\xfe\xed\xfe\xed\x00\x00\x00\x02"

// The kinds of entry.
const (
	jksKey         = 1
	jksCertificate = 2
)

// readJKS needs no password, which in this format protects only keys.
func readJKS(data []byte) ([][]byte, error) {
	damaged := errors.New("it is a damaged JKS file")
	in := cryptobyte.String(data[len(jksMagic):])
	var entries uint32
	if !in.ReadUint32(&entries) {
		return nil, damaged
	}
	var all [][]byte
	for range entries {
		chain, ok := readEntry(&in)
		if !ok {
			return nil, damaged
		}
		// Of a key's chain, Java trusts the first certificate.
		all = append(all, chain[:min(len(chain), 1)]...)
	}
	return all, nil
}

// readEntry returns the certificates of the next entry.
func readEntry(in *cryptobyte.String) (chain [][]byte, ok bool) {
	const timeSize = 8
	var kind uint32
	var alias cryptobyte.String
	if !in.ReadUint32(&kind) || !in.ReadUint16LengthPrefixed(&alias) || !in.Skip(timeSize) {
		return nil, false
	}
	count := uint32(1)
	switch kind {
	case jksCertificate:
	case jksKey:
		var key []byte
		if !readBlock(in, &key) || !in.ReadUint32(&count) {
			return nil, false
		}
	default:
		return nil, false
	}
	for range count {
		var format cryptobyte.String
		var der []byte
		if !in.ReadUint16LengthPrefixed(&format) || !readBlock(in, &der) {
			return nil, false
		}
		chain = append(chain, der)
	}
	return chain, true
}

// readBlock reads a length of 32 bits, and that many bytes.
func readBlock(in *cryptobyte.String, out *[]byte) bool {
	var length uint32
	return in.ReadUint32(&length) && in.ReadBytes(out, int(length))
}
