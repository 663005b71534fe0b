package config

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// maxDependencies bounds the waits, which all run at once.
const maxDependencies = 64

// DependencyKind is how a dependency shows that it is up.
type DependencyKind int

// The kinds of dependency.
const (
	Docker DependencyKind = iota
	TCP
	HTTP
	Path
)

// Dependency is one entry of LAUNCHER_WAIT_FOR.
type Dependency struct {
	Kind DependencyKind
	// Name is the entry, and Target its address, URL or path.
	Name, Target string
}

// Dependencies is the value of LAUNCHER_WAIT_FOR.
type Dependencies []Dependency

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Dependencies) UnmarshalText(value []byte) error {
	var entries []string
	for _, item := range list(string(value), ",\r") {
		// A space is part of a path, unless each word is an entry. That is how YAML folds a list of lines.
		if words := strings.Fields(item); !slices.ContainsFunc(words, func(word string) bool { _, ok := parseDependency(word); return !ok }) {
			entries = append(entries, words...)
		} else {
			entries = append(entries, item)
		}
	}
	if len(entries) > maxDependencies {
		return fmt.Errorf("a list of at most %d entries", maxDependencies)
	}
	var bad []string
	for _, entry := range entries {
		dependency, ok := parseDependency(entry)
		if *d = append(*d, dependency); !ok {
			bad = append(bad, strconv.Quote(text.Excerpt(entry)))
		}
	}
	if len(bad) > 0 {
		return fmt.Errorf("a list of docker, tcp://HOST:PORT, http(s):// URLs and absolute paths, without %s", strings.Join(bad, " and "))
	}
	return nil
}

func parseDependency(entry string) (Dependency, bool) {
	switch {
	case strings.EqualFold(entry, "docker"):
		return Dependency{Kind: Docker, Name: "docker"}, true
	case strings.HasPrefix(entry, "/"):
		return Dependency{Path, entry, entry}, true
	}
	u, err := url.Parse(entry)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(entry, " \t") {
		return Dependency{}, false
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	hasPort := err == nil && port > 0
	if u.Scheme == "tcp" {
		return Dependency{TCP, entry, u.Host}, hasPort && strings.Trim(u.Path, "/") == ""
	}
	// The name goes into logs and Events, and a query may hold a token.
	name := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	return Dependency{HTTP, name.String(), entry}, (u.Scheme == "http" || u.Scheme == "https") && (hasPort || u.Port() == "")
}
