package spec

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// A shorter password or header value is hidden only beside its name, or one such
// as "jenkins" would show by the holes that it leaves.
const (
	distinctPassword = 8
	distinctHeader   = 12
)

// An agent's secret is a SHA-256 HMAC, in hexadecimal.
const (
	secretLength = 64
	hexDigits    = "0123456789abcdefABCDEF"
)

// LooksSecret reports whether a word has the form of an agent's secret, which
// can end up anywhere: after an option that lost its value, or in the name's place.
func LooksSecret(word string) bool {
	return len(word) == secretLength && strings.Trim(word, hexDigits) == ""
}

// secretsOf returns the forms in which a sensitive option may be printed.
func secretsOf(o option) []string {
	switch o.name {
	case optSecret:
		return []string{o.value}
	case optHeader:
		name, value, _ := strings.Cut(o.value, "=")
		if len(value) < distinctHeader {
			return []string{o.value, name + ": " + value}
		}
		return []string{o.value, value}
	default:
		return credentialSecrets(o.value)
	}
}

func credentialSecrets(credentials string) []string {
	secrets := []string{credentials, base64.StdEncoding.EncodeToString([]byte(credentials))}
	if _, password, _ := strings.Cut(credentials, ":"); len(password) >= distinctPassword {
		secrets = append(secrets, password)
	}
	return secrets
}

// urlSecrets returns the user and password inside a URL, even a malformed one.
func urlSecrets(value string) []string {
	if _, rest, ok := strings.Cut(value, "://"); ok {
		value = rest
	}
	switch user := value[:max(strings.LastIndexByte(value, '@'), 0)]; {
	case strings.Contains(user, ":"):
		return credentialSecrets(user)
	case len(user) >= distinctHeader && !strings.Contains(user, "/"): // a token in the user's place
		return []string{user}
	}
	return nil
}

// SecretsIn returns what looks like a credential in some options, wherever it was
// put: an agent's secret, user information in an address, or the value of an option with a name like "password".
func SecretsIn(words []string) (secrets []string) {
	for i, word := range words {
		secrets = append(secrets, secretLikeParts(word)...)
		name, value, joined := strings.Cut(word, "=")
		// An option may have lost its dash, or have a word processor's.
		isOption := strings.HasPrefix(word, "-") || joined && suggestsCredential(name)
		if !isOption {
			name = ""
			value = word
		} else if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			value = words[i+1]
		}
		if joined && !strings.HasPrefix(word, "-") {
			secrets = append(secrets, urlSecrets(word)...)
		}
		_, notBool := setting.ParseBool(value)
		switch {
		case LooksSecret(value):
		case formOf(canonical(name)) != unknown && !strings.Contains(value, ":"):
		case !suggestsCredential(name) || notBool == nil || strings.HasPrefix(value, "/"):
			secrets = append(secrets, urlSecrets(value)...)
		case len(value) >= distinctPassword || strings.Contains(value, ":"):
			secrets = append(secrets, credentialSecrets(value)...)
		case value != "":
			secrets = append(secrets, "="+value, name+" "+value)
		}
	}
	return secrets
}

func suggestsCredential(name string) bool {
	name = strings.ToLower(name)
	parts := []string{"secret", "passw", "pwd", "credential", "token", "socketheader"}
	inName := func(part string) bool { return strings.Contains(name, part) }
	return strings.HasSuffix(name, "auth") || strings.HasSuffix(name, "key") || slices.ContainsFunc(parts, inName)
}

// variableSecrets returns what looks like a credential in the variables that the launcher may quote.
func variableSecrets(env config.Env) (secrets []string) {
	for name, value := range env {
		if !mayBeQuoted(strings.ToUpper(name)) {
			continue
		}
		secrets = append(secrets, secretLikeParts(value)...)
		for word := range strings.FieldsSeq(value) {
			for address := range strings.SplitSeq(word, ",") {
				secrets = append(secrets, urlSecrets(text.Value(address))...)
			}
			secrets = append(secrets, urlSecrets(text.Value(word))...) // the comma may be a password's
		}
	}
	return secrets
}

func mayBeQuoted(variable string) bool {
	prefixes := []string{"JENKINS_", "LAUNCHER_", "DOCKER_", "JAVA_", "REMOTING_", "POD_", "KUBE"}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
	return slices.ContainsFunc(prefixes, hasPrefix) || strings.Contains(variable, "PROXY")
}

// secretLikeParts returns the parts of a text that have the form of an agent's secret.
func secretLikeParts(s string) []string {
	notHex := func(r rune) bool { return !strings.ContainsRune(hexDigits, r) }
	return slices.DeleteFunc(strings.FieldsFunc(s, notHex), func(part string) bool { return len(part) < secretLength })
}

// secretInPlaceOfPath reports whether the value of JENKINS_SECRET_FILE may be the secret itself.
func secretInPlaceOfPath(value string) bool {
	const longName = 16
	return len(value) >= longName && !strings.ContainsAny(value, "/.")
}

// quotePath quotes a file's path. What has other characters than paths usually do may be the file's content instead.
func quotePath(path string) string {
	isUnusual := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-@~$(){} ", r)
	}
	if strings.ContainsFunc(path, isUnusual) {
		return redact.Mask
	}
	return strconv.Quote(text.Excerpt(path))
}

// ChildEnv returns env without JENKINS_SECRET and any other variable that holds
// one of the agent's secrets.
func ChildEnv(env config.Env, secrets ...string) config.Env {
	// A short secret turns up inside unrelated values by chance.
	const distinct = 16
	secrets = append(secrets, env.Get("JENKINS_SECRET"))
	child := maps.Clone(env)
	maps.DeleteFunc(child, func(name, value string) bool {
		for _, secret := range secrets {
			if secret != "" && strings.Contains(value, secret) && (len(secret) >= distinct || name == "REMOTING_OPTS") {
				return true
			}
		}
		return name == "JENKINS_SECRET"
	})
	return child
}

// MaskSecretLike masks each word that has the form of an agent's secret.
// It is for text from before the secret is known.
func MaskSecretLike(line string) string {
	return redact.New(secretLikeParts(line)...).String(line)
}
