package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// Env is a process environment.
type Env map[string]string

// ParseEnv reads NAME=value pairs, as os.Environ returns them.
func ParseEnv(pairs []string) Env {
	env := make(Env, len(pairs))
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env[name] = value
		}
	}
	return env
}

// Get returns a variable as its author meant it: trimmed and unquoted.
func (e Env) Get(name string) string {
	return text.Value(e[name])
}

// First returns the first of the variables that is set.
func (e Env) First(names ...string) (name, value string) {
	for _, name := range names {
		if value := e.Get(name); value != "" {
			return name, value
		}
	}
	return "", ""
}

// Pairs returns the environment for a child process.
func (e Env) Pairs() []string {
	pairs := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}
