package explain

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Untrusted is for a certificate whose signer is not trusted.
func Untrusted(t Target, trouble string) cause.Cause {
	return badCertificate(t, trouble,
		"mount the certificate of the CA that signed it, and name that file in LAUNCHER_CA_FILE")
}

// WrongHostName is for a certificate that is for other hosts: names, if they are known.
func WrongHostName(t Target, trouble string, names []string) cause.Cause {
	hint := "use a name from the certificate"
	if len(names) > 0 {
		hint = fmt.Sprintf("the certificate is for %s; use such a name", text.Excerpt(strings.Join(names, ", ")))
	}
	return badCertificate(t, trouble, fmt.Sprintf("%s in %s, or add %q to the certificate", hint, t.Source, t.Host))
}

// Expired is for a certificate that is not valid at this time.
func Expired(t Target, trouble string) cause.Cause {
	return badCertificate(t, trouble,
		"renew the controller's certificate or the one in LAUNCHER_CA_FILE, or correct the node's clock")
}

func badCertificate(t Target, trouble, hint string) cause.Cause {
	return because(cause.UntrustedCertificate, fmt.Sprintf("cannot trust the certificate of %s: %s", t, trouble), hint)
}

// TrustStore returns the trust store that Java is told to use for the controller, if there is one.
func TrustStore(agent *spec.Agent) (store spec.Setting) {
	for _, option := range agent.Java.Sources {
		if path, ok := strings.CutPrefix(option.Value, "-Djavax.net.ssl.trustStore="); ok && len(agent.Certificates) == 0 {
			store = spec.Setting{Value: path, Source: option.Source}
		}
	}
	return store
}

func badTrustStore(t Target, store spec.Setting, rootCause string) cause.Cause {
	const otherwise = "; or remove that option, and name a PEM file in LAUNCHER_CA_FILE"
	if store.Value == "" {
		return badCertificate(t, "Java cannot use its own trust store: "+rootCause,
			"install the image's CA certificates, or name a PEM file in LAUNCHER_CA_FILE")
	}
	hint := "it must be a PKCS12 or JKS file with the controller's CA, " +
		"and -Djavax.net.ssl.trustStorePassword must be its password"
	if content, err := files.Read(store.Value, 16<<20); err != nil {
		hint = fmt.Sprintf("that file cannot be read (%v); mount it", err)
	} else if bytes.Contains(content, []byte("-----BEGIN")) {
		hint = "that file is in PEM, and Java needs PKCS12 or JKS; import it with keytool"
	}
	return badCertificate(t, fmt.Sprintf("with the trust store %q (-Djavax.net.ssl.trustStore in %s), Java says: %s",
		text.Excerpt(store.Value), store.Source, rootCause), hint+otherwise)
}
