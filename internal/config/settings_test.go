package config_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

func TestDurations(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0": 0, "1.5": 1500 * time.Millisecond, "1d": 24 * time.Hour, "1D12H": 36 * time.Hour,
		"1m 30s": 90 * time.Second, "250ms": 250 * time.Millisecond, "0.5d": 12 * time.Hour,
	} {
		if got, err := config.ParseDuration(typed); got != want || err != nil {
			t.Errorf("%q is %s, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", "-1", "soon", "1,5", "d", "1h1d", "5 minutes", "99999999d", "1e3", "."} {
		if got, err := config.ParseDuration(typed); err == nil {
			t.Errorf("%q is taken for %s", typed, got)
		}
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	s, problems := config.Load(config.Env{"JENKINS_AGENT_WORKDIR": "/work", "LAUNCHER_CONNECT_TIMEOUT": " "})
	before, after := s.Refusal()
	got := []time.Duration{
		s.ConnectTimeout, s.OutageTimeout, s.Reconnect(time.Hour), before, after, time.Duration(s.BackoffInitial),
		time.Duration(s.BackoffMax), time.Duration(s.HookTimeout), time.Duration(s.ShutdownTimeout), s.DeleteDelay,
	}
	want := []time.Duration{
		time.Minute, 15 * time.Minute, time.Hour, 30 * time.Second, 5 * time.Minute, 100 * time.Millisecond,
		2 * time.Second, 15 * time.Second, 25 * time.Second, 15 * time.Second,
	}
	if len(problems) > 0 || !slices.Equal(got, want) {
		t.Errorf("durations %v and problems %v, want %v", got, problems, want)
	}
	if s.StateDir != "/work/.jnlp-launcher" || s.SelfDelete != setting.DeleteAuto || s.KindCleanup != setting.KindNow || !s.Preflight || s.NestCgroups {
		t.Errorf("wrong defaults: %+v", s)
	}
}

func TestZeroTurnsALimitOff(t *testing.T) {
	t.Parallel()
	s, _ := config.Load(config.Env{"LAUNCHER_RECONNECT_TIMEOUT": "0", "LAUNCHER_REFUSAL_TIMEOUT": "0"})
	if before, after := s.Refusal(); s.Reconnect(time.Hour) != 0 || before != 0 || after != 0 {
		t.Errorf("a default came back: %+v", s)
	}
}

func TestChoices(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]setting.SelfDelete{
		"Always": setting.DeleteAlways, "TRUE": setting.DeleteAuto, "no": setting.DeleteNever, `"never"`: setting.DeleteNever, "allways": setting.DeleteNever,
	} {
		s, problems := config.Load(config.Env{"LAUNCHER_SELF_DELETE": typed})
		if s.SelfDelete != want || (len(problems) > 0) != (typed == "allways") {
			t.Errorf("%q is %q with problems %v, want %q", typed, s.SelfDelete, problems, want)
		}
	}
	if s, _ := config.Load(config.Env{"LAUNCHER_KIND_CLEANUP": "After_Hooks"}); s.KindCleanup != setting.KindAfterHooks {
		t.Errorf("After_Hooks is %q", s.KindCleanup)
	}
}

func TestEveryBadValueIsNamed(t *testing.T) {
	t.Parallel()
	freeText := []string{"CA_FILE", "HOOKS_DIR", "START_HOOKS_DIR", "CLEANUP_COMMAND", "SERVICE_ACCOUNT_DIR", "TERMINATION_LOG", "STATE_DIR", "JAVA_BIN", "JAR_CACHE", "BUILD_URL"}
	for _, v := range config.Variables() {
		if v.Help == "" {
			t.Errorf("%s has no description", v.Name)
		}
		_, problems := config.Load(config.Env{v.Name: "[bad"})
		if slices.Contains(freeText, strings.TrimPrefix(v.Name, "LAUNCHER_")) {
			if len(problems) > 0 {
				t.Errorf("%s takes any text, but: %v", v.Name, problems)
			}
		} else if len(problems) != 1 || !strings.HasPrefix(problems[0].What, v.Name) || strings.Contains(problems[0].What, `="[bad"`) != (v.Default != "") || !strings.HasPrefix(problems[0].Fix, "set "+v.Name+" to ") {
			t.Errorf("%s: %v", v.Name, problems)
		}
	}
}

func TestAListIsNeverQuoted(t *testing.T) {
	t.Parallel()
	_, problems := config.Load(config.Env{"LAUNCHER_WAIT_FOR": "http://h/?token=X9,dockre,htp://h/?token=X9"})
	if len(problems) != 1 || strings.Contains(problems[0].What+problems[0].Fix, "X9") || !strings.HasSuffix(problems[0].Fix, "entry 2 and entry 3") {
		t.Errorf("the problems are %v", problems)
	}
}

func TestUnknownVariables(t *testing.T) {
	t.Parallel()
	got := config.Unknown(config.Env{
		"LAUNCHER_HOOK_DIR": "", "launcher_log_level": "", "LAUNCHER_COLOUR": "", "LAUNCHER_LOG_LEVEL": "", "PATH": "",
		"LAUNCHER_SERVICE_HOST": "", "LAUNCHER_UI_PORT": "", "LAUNCHER_PORT_80_TCP_PROTO": "",
	})
	want := []string{
		"ignoring LAUNCHER_COLOUR, which is not a setting",
		"ignoring LAUNCHER_HOOK_DIR, which is not a setting; did you mean LAUNCHER_HOOKS_DIR?",
		"ignoring launcher_log_level, which is not a setting; did you mean LAUNCHER_LOG_LEVEL?",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestParseSleep(t *testing.T) {
	t.Parallel()
	const forEver = 50 * 365 * 24 * time.Hour
	for words, want := range map[string]time.Duration{
		"0": 0, "9999999": 9999999 * time.Second, "99d": 99 * 24 * time.Hour, "1h 0.5m": time.Hour + 30*time.Second,
		"99999.5d": forEver, "1.5d": 36 * time.Hour, "+5": 5 * time.Second, "1e3": 1000 * time.Second, "1E+2s": 100 * time.Second,
		"2.5e-1m": 15 * time.Second, ".5": time.Second / 2, "5.": 5 * time.Second, "-0": 0, "1e999d": forEver, "+inf": forEver,
		"-1": -1, "nan": -1, "1e": -1, "500ms": time.Second / 2,
		"infinity": forEver, "INF": forEver, "999999999999": forEver, "999999d 999999d": forEver, "": -1, "dd": -1, "sh": -1, "sleep 5": -1, "-- 5": -1,
	} {
		if got, ok := config.ParseSleep(strings.Fields(words)); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q gives %v, %t", words, got, ok)
		}
	}
}
