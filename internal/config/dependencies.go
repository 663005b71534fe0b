package config

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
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
		if words := strings.Fields(item); allAreDependencies(words) {
			entries = append(entries, words...)
		} else {
			entries = append(entries, item)
		}
	}
	if len(entries) > maxDependencies {
		return fmt.Errorf("a list of at most %d entries", maxDependencies)
	}
	var bad []string
	for i, entry := range entries {
		dependency, ok := parseDependency(entry)
		*d = append(*d, dependency)
		if !ok {
			bad = append(bad, fmt.Sprint("entry ", i+1)) // the entry itself may hold a token
		}
	}
	if len(bad) > 0 {
		const wanted = "a list of docker, tcp://HOST:PORT, http(s):// URLs and absolute paths"
		return fmt.Errorf("%s, and so correct its %s", wanted, strings.Join(bad, " and "))
	}
	return nil
}

func allAreDependencies(words []string) bool {
	for _, word := range words {
		if _, ok := parseDependency(word); !ok {
			return false
		}
	}
	return true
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
		return Dependency{TCP, "tcp://" + u.Host, u.Host}, hasPort && strings.Trim(u.Path, "/") == ""
	}
	// The name goes into logs and Events, and a query may hold a token.
	name := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return Dependency{HTTP, name.String(), entry}, isWeb && (hasPort || u.Port() == "")
}
