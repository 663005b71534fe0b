package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns a warning for each variable that looks like a setting and is none.
func Unknown(vars Env) []string {
	var known, warnings []string
	for _, v := range Variables() {
		known = append(known, v.Name)
	}
	for name := range vars {
		upper := strings.ToUpper(name)
		if !strings.HasPrefix(upper, prefix) || slices.Contains(known, name) || isServiceLink(name) {
			continue
		}
		warning := "ignoring " + name + ", which is not a setting"
		if near := nearest(upper, known); near != "" {
			warning += "; did you mean " + near + "?"
		}
		warnings = append(warnings, warning)
	}
	slices.Sort(warnings)
	return warnings
}

// isServiceLink recognises what the kubelet sets for a Service whose name starts with "launcher".
func isServiceLink(name string) bool {
	return strings.HasSuffix(name, "_SERVICE_HOST") || strings.HasSuffix(name, "_PORT") || strings.Contains(name, "_PORT_")
}

func nearest(name string, known []string) string {
	best := ""
	least := (len(name)-len(prefix))/3 + 2
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(name, candidate); d < least {
			best = candidate
			least = d
		}
	}
	return best
}
