// Package setting has the settings with named values that the policy decides by.
// The errors of this package finish the sentence "set NAME to ...".
package setting

import (
	"errors"
	"strings"
)

// ParseBool takes true, yes, on and 1, and their opposites, in any case.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("true or false")
}

// Choose sets *into to the choice that value names.
// The value true selects the first choice, which is the default. The value false selects off.
func Choose[T ~string](into *T, value []byte, off T, choices ...T) error {
	typed := strings.ReplaceAll(strings.ToLower(string(value)), "_", "-")
	var names []string
	for _, choice := range choices {
		if typed == string(choice) {
			*into = choice
			return nil
		}
		names = append(names, string(choice))
	}
	on, err := ParseBool(typed)
	switch {
	case err != nil:
		last := len(names) - 1
		return errors.New(strings.Join(names[:last], ", ") + " or " + names[last])
	case on:
		*into = choices[0]
	default:
		*into = off
	}
	return nil
}

// KindCleanup says when kind clusters are removed.
type KindCleanup string

// The values of LAUNCHER_KIND_CLEANUP.
const (
	KindNow        KindCleanup = "now"
	KindAfterHooks KindCleanup = "after-hooks"
	KindOff        KindCleanup = "off"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *KindCleanup) UnmarshalText(value []byte) error {
	return Choose(k, value, KindOff, KindNow, KindAfterHooks, KindOff)
}

// SelfDelete says which pods delete themselves after a failure.
type SelfDelete string

// The values of LAUNCHER_SELF_DELETE.
const (
	DeleteAuto   SelfDelete = "auto"
	DeleteAlways SelfDelete = "always"
	DeleteNever  SelfDelete = "never"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SelfDelete) UnmarshalText(value []byte) error {
	return Choose(s, value, DeleteNever, DeleteAuto, DeleteAlways, DeleteNever)
}
