package signals

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's struct sigaction on amd64 and arm64.
type sigaction struct {
	handler  uintptr
	flags    uint64
	restorer uintptr
	mask     uint64
}

// goHandler is the signal handler of Go's runtime. The filter jumps to it.
var goHandler uintptr

// IgnoreFromInside makes PID 1 ignore the signals that processes of its own container send to it.
// The kernel does that for a PID 1 without signal handlers, such as sleep or cat.
// Signals from the container runtime arrive as before. It does nothing if this process is not PID 1.
//
// The kernel tells a handler who sent the signal, but package os/signal does not pass that on.
// So this puts a filter of a few instructions in front of the runtime's handler.
func (in *Init) IgnoreFromInside() error {
	if os.Getpid() != 1 {
		return nil
	}
	filter := filterAddress()
	if filter == 0 {
		return errors.ErrUnsupported
	}
	for _, signal := range []unix.Signal{
		unix.SIGTERM, unix.SIGINT, unix.SIGHUP,
		// Go's runtime takes each of these for a crash.
		unix.SIGABRT, unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSTKFLT, unix.SIGSYS,
	} {
		var action sigaction
		if err := changeAction(signal, nil, &action); err != nil {
			return err
		}
		if goHandler == 0 {
			goHandler = action.handler
		}
		if action.handler != goHandler {
			continue // it has the filter already
		}
		action.handler = filter
		if err := changeAction(signal, &action, nil); err != nil {
			return err
		}
	}
	return nil
}

//nolint:gosec // rt_sigaction(2) has no wrapper
func changeAction(signal unix.Signal, action, old *sigaction) error {
	const maskSize = 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION,
		uintptr(signal), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(old)), maskSize, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
