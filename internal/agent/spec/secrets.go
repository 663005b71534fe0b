package spec

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

// A shorter password is hidden only after its user name, or a password such as
// "jenkins" would show by the holes that it leaves.
const distinctPassword = 8

// LooksSecret reports whether a word has the form of an agent's secret, which
// can end up anywhere: after an option that lost its value, or in the name's place.
func LooksSecret(word string) bool {
	return len(word) == 64 && strings.Trim(word, "0123456789abcdefABCDEF") == ""
}

// secretsOf returns the forms in which a sensitive option may be printed.
func secretsOf(o option) []string {
	switch o.name {
	case optSecret:
		return []string{o.value}
	case optHeader:
		_, value, _ := strings.Cut(o.value, "=")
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
	if at := strings.LastIndexByte(value, '@'); at > 0 && strings.Contains(value[:at], ":") {
		return credentialSecrets(value[:at])
	}
	return nil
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
