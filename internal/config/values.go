package config

import (
	"errors"
	"path"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v10"
	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// The errors of this file finish the sentence "set NAME to ...".

// ParseDuration takes Go's forms, days ("1d", "1d12h") and bare seconds.
func ParseDuration(s string) (time.Duration, error) {
	wanted := errors.New("a duration such as 90, 30s, 5m or 1d")
	s = strings.ToLower(strings.ReplaceAll(s, " ", ""))
	if s == "" || strings.ContainsAny(s, "+-") {
		return 0, wanted
	}
	if strings.Trim(s, "0123456789.") == "" {
		s += "s"
	}
	var total time.Duration
	if days, rest, ok := strings.Cut(s, "d"); ok {
		hours, err := time.ParseDuration(days + "h")
		if err != nil || strings.Trim(days, "0123456789.") != "" || hours > maxDuration/24 {
			return 0, wanted
		}
		total = 24 * hours
		s = rest
	}
	if s != "" {
		d, err := time.ParseDuration(s)
		if err != nil || d > maxDuration {
			return 0, wanted
		}
		total += d
	}
	return total, nil
}

// ParseSleep returns the sum of some durations, as sleep takes them. It reports whether that is what all words are.
func ParseSleep(words []string) (total time.Duration, ok bool) {
	for _, word := range words {
		d, ok := parseSleep(strings.ToLower(text.Value(word)))
		if !ok {
			return 0, false
		}
		total = min(total+d, maxDuration)
	}
	return total, len(words) > 0
}

// parseSleep takes a floating-point number with one optional unit, or any duration that a setting may have.
func parseSleep(word string) (time.Duration, bool) {
	number := word
	unit := time.Second
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
	for suffix, size := range units {
		if before, found := strings.CutSuffix(word, suffix); found {
			number = before
			unit = size
		}
	}
	count, err := strconv.ParseFloat(number, 64)
	if (err == nil || errors.Is(err, strconv.ErrRange)) && count >= 0 {
		return time.Duration(min(count*float64(unit), float64(maxDuration))), true
	}
	d, err := ParseDuration(word)
	return d, err == nil
}

// maxDuration keeps sums of durations from overflowing.
const maxDuration = 50 * 365 * 24 * time.Hour

// parsers replace the library's own, which know neither days nor "yes". The library writes to the map.
func parsers() map[reflect.Type]env.ParserFunc {
	return map[reflect.Type]env.ParserFunc{
		reflect.TypeFor[time.Duration](): func(value string) (any, error) { return ParseDuration(value) },
		reflect.TypeFor[bool]():          func(value string) (any, error) { return setting.ParseBool(value) },
	}
}

// Period is a duration above zero.
type Period time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Period) UnmarshalText(value []byte) error {
	d, err := ParseDuration(string(value))
	if err != nil || d == 0 {
		return errors.New("a duration above zero, such as 500ms, 30s or 90")
	}
	*p = Period(d)
	return nil
}

// Count is a whole number that is not negative.
type Count int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(value []byte) error {
	n, err := strconv.Atoi(string(value))
	if err != nil || n < 0 {
		return errors.New("a whole number, 0 or more")
	}
	*c = Count(n)
	return nil
}

// Names is a comma-separated list of containers.
type Names []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Names) UnmarshalText(value []byte) error {
	*n = list(strings.ToLower(string(value)), ", ")
	for _, name := range *n {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return errors.New("names of containers with commas between them, such as maven,dind")
		}
	}
	return nil
}

// Globs is a comma-separated list of names or patterns.
type Globs []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Globs) UnmarshalText(value []byte) error {
	wanted := errors.New("cluster names or globs with commas between them, such as kind,e2e-*")
	*g = list(string(value), ", ")
	if len(*g) == 0 {
		return wanted
	}
	for _, glob := range *g {
		if _, err := path.Match(glob, ""); err != nil {
			return wanted
		}
	}
	return nil
}

// Match reports whether any of the globs matches name.
func (g Globs) Match(name string) bool {
	for _, glob := range g {
		if ok, _ := path.Match(glob, name); ok {
			return true
		}
	}
	return false
}

// LogFormat is the form of the launcher's own lines.
type LogFormat string

// The values of LAUNCHER_LOG_FORMAT.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *LogFormat) UnmarshalText(value []byte) error {
	return setting.Choose(f, value, LogText, LogText, LogJSON)
}

// LogLevel is one of zerolog's levels.
type LogLevel zerolog.Level

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LogLevel) UnmarshalText(value []byte) error {
	name := "warn"
	if !strings.EqualFold(string(value), "warning") {
		levels := []string{"info", "trace", "debug", "warn", "error", "fatal", "panic", "disabled"}
		if err := setting.Choose(&name, value, "disabled", levels...); err != nil {
			return err
		}
	}
	level, err := zerolog.ParseLevel(name)
	*l = LogLevel(level)
	return err
}
