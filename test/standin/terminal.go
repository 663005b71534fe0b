package standin

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// OnTerminal executes a program with a terminal of its own, as in a container with tty: true.
// What is written to the FIFO "keyboard" is typed there, and then "typed" is printed.
func OnTerminal(args []string) error {
	path, lookErr := exec.LookPath(args[0])
	keys, openErr := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err := errors.Join(lookErr, openErr, unix.Mkfifo("keyboard", 0o666)); err != nil {
		return err
	}
	unlockErr := unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0)
	number, numberErr := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPTN)

	typist := exec.Command("sh", "-c", "cat keyboard >&3 && echo typed >&2; exec sleep 9999")
	typist.Stderr = os.Stderr
	typist.ExtraFiles = []*os.File{keys}
	startErr := typist.Start()

	// The first terminal that a new session opens becomes its own.
	_, sessionErr := unix.Setsid()
	_, terminalErr := unix.Open(fmt.Sprint("/dev/pts/", number), unix.O_RDWR, 0)
	if err := errors.Join(unlockErr, numberErr, startErr, sessionErr, terminalErr); err != nil {
		return err
	}
	return syscall.Exec(path, args, os.Environ())
}
