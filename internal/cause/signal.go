package cause

import "strconv"

// Signal is the number of a signal on Linux.
type Signal int

// The signals that the launcher's decisions depend on.
const (
	SIGHUP  Signal = 1
	SIGINT  Signal = 2
	SIGQUIT Signal = 3
	SIGABRT Signal = 6
	SIGKILL Signal = 9
	SIGTERM Signal = 15
)

// ExitCode returns the exit code that a shell gives to a process that the signal has killed.
func (s Signal) ExitCode() int {
	return 128 + int(s)
}

// String returns the name of a signal that stops the launcher.
func (s Signal) String() string {
	switch s {
	case SIGHUP:
		return "SIGHUP"
	case SIGINT:
		return "SIGINT"
	case SIGQUIT:
		return "SIGQUIT"
	case SIGTERM:
		return "SIGTERM"
	}
	return "signal " + strconv.Itoa(int(s))
}

// Signalled is the cause of a shutdown that a signal asked for.
func Signalled(signal Signal) Cause {
	return Cause{Reason: Terminated, Message: "received " + signal.String(), Status: signal.ExitCode()}
}
