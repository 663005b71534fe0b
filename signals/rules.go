package signals

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// Role says whose place this process takes. It treats each signal as that program would have.
type Role int

// The roles.
const (
	// ForAgent takes the place of the agent's JVM.
	ForAgent Role = iota
	// ForSleep takes the place of sleep or cat, which as PID 1 nothing but SIGKILL ends.
	ForSleep
	// ForCommand takes the place of a server that it runs as its child.
	ForCommand
)

// sender says where a signal has come from.
type sender int

const (
	// outside is the container's runtime, or another process outside this PID namespace.
	outside sender = iota
	inside
	// kernel is the sender of a terminal's signals.
	kernel
)

// action is what is done about a signal.
type action int

const (
	ignore action = iota
	stop
	relay
)

// sigRTMin3 is SIGRTMIN+3, which stops systemd.
const sigRTMin3 = syscall.Signal(37)

// stopSignals are those that images name in STOPSIGNAL. The runtime sends that one in place of SIGTERM.
var stopSignals = []syscall.Signal{
	unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH, unix.SIGPWR,
	sigRTMin3,
}

// action decides on one of the stop signals.
func (r Role) action(sig syscall.Signal, from sender, isPID1 bool) action {
	switch {
	case r == ForAgent || !isPID1:
		return r.actionFromAnyone(sig)
	case from == outside:
		return stop
	case r == ForSleep || from == kernel:
		// A command gets its terminal's signals itself.
		return ignore
	case sig == unix.SIGTERM:
		return stop
	}
	return relay
}

// actionFromAnyone is for the JVM, which makes no difference between senders.
// It is also for a process below another init, where the runtime's signals come from inside too.
func (r Role) actionFromAnyone(sig syscall.Signal) action {
	switch {
	case sig == unix.SIGTERM || sig == unix.SIGINT || sig == unix.SIGHUP:
		return stop
	case sig == unix.SIGWINCH:
		return ignore
	case r == ForSleep:
		return stop
	}
	return relay
}
