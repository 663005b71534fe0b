package signals

import (
	"syscall"
	"testing"
)

func TestActions(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		role   Role
		sig    syscall.Signal
		from   sender
		isPID1 bool
		want   action
	}{
		{"kill 1 ends the JVM too", ForAgent, syscall.SIGTERM, inside, true, stop},
		{"a thread dump", ForAgent, syscall.SIGQUIT, inside, true, relay},
		{"nginx's stop signal", ForSleep, syscall.SIGQUIT, outside, true, stop},
		{"Apache's stop signal", ForSleep, syscall.SIGWINCH, outside, true, stop},
		{"systemd's stop signal", ForSleep, sigRTMin3, outside, true, stop},
		{"Ctrl-C", ForSleep, syscall.SIGINT, kernel, true, ignore},
		{"a terminal is resized", ForSleep, syscall.SIGWINCH, kernel, true, ignore},
		{"a build's kill 1", ForSleep, syscall.SIGTERM, inside, true, ignore},
		{"tini passes SIGQUIT on", ForSleep, syscall.SIGQUIT, inside, false, stop},
		{"tini passes a resize on", ForSleep, syscall.SIGWINCH, inside, false, ignore},
		{"postgres' stop signal", ForCommand, syscall.SIGINT, outside, true, stop},
		{"a reload", ForCommand, syscall.SIGHUP, inside, true, relay},
		{"kill 1 ends a server too", ForCommand, syscall.SIGTERM, inside, true, stop},
		{"a server's terminal", ForCommand, syscall.SIGINT, kernel, true, ignore},
	} {
		if got := c.role.action(c.sig, c.from, c.isPID1); got != c.want {
			t.Errorf("%s: action %d, want %d", c.name, got, c.want)
		}
	}
}
