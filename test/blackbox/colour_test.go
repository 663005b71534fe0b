package blackbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The scripts show that a pipe gets no colour.
func TestCheckHasColourOnATerminal(t *testing.T) {
	t.Parallel()
	if !rig.Sandbox(t) {
		return
	}
	for variable, want := range map[string]bool{"TERM=xterm": true, "TERM=dumb": false, "NO_COLOR=1": false} {
		screen, terminal, err := openTerminal()
		if err != nil {
			t.Fatal(err)
		}
		cmd := rig.Container(append(rig.Env(t.TempDir()), variable), "jnlp-launcher", "check")
		cmd.Stdout = terminal
		check, err := rig.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		_ = terminal.Close()
		shown, _ := io.ReadAll(screen) // it ends with EIO
		if err := errors.Join(check.Exits(69), screen.Close()); err != nil || strings.Contains(string(shown), "\x1b[31mfailed") != want {
			t.Errorf("with %s: %v\n%q", variable, err, shown)
		}
	}
}

func openTerminal() (screen, terminal *os.File, err error) {
	if screen, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		return nil, nil, err
	}
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)); err != nil {
		return nil, nil, err
	}
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	return screen, terminal, err
}
