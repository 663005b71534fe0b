// Package standin has small imitations of what the launcher talks to: a Jenkins
// controller and its agent, an API server, a Docker daemon and DNS. They say
// what the real ones say, and do little else. None is part of the shipped binary.
package standin

import (
	"fmt"
	"maps"
	"strings"
	"sync"
)

// The node that a controller knows from the start.
const (
	Name   = "agent-1"
	Secret = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
)

// knobs are the settings of a stand-in server, and the record of what it was asked.
type knobs struct {
	mu       sync.Mutex
	defaults map[string]string
	values   map[string]string
	requests []string
}

func newKnobs(defaults map[string]string) *knobs {
	return &knobs{defaults: defaults, values: maps.Clone(defaults)}
}

// Set changes a setting. An empty value restores its default.
func (k *knobs) Set(key, value string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	fallback, known := k.defaults[key]
	if !known {
		return fmt.Errorf("no such setting: %s", key)
	}
	if k.values[key] = value; value == "" {
		k.values[key] = fallback
	}
	return nil
}

func (k *knobs) get(key string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.values[key]
}

// next takes the first of a setting's comma-separated values. The last one stays.
func (k *knobs) next(key string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	first, rest, more := strings.Cut(k.values[key], ",")
	if more {
		k.values[key] = rest
	}
	return first
}

func (k *knobs) record(request string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests = append(k.requests, request+"\n")
}

// Requests returns a line for each request so far.
func (k *knobs) Requests() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return strings.Join(k.requests, "")
}
