//go:build amd64 || arm64

package signals

import (
	"encoding/binary"
	"os"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel tells a handler who has sent a signal, but package os/signal does not pass that on.
// So this package has handlers of its own, of a few instructions each.

// handlers returns their addresses. They are written in assembly.
func handlers() (report, filter uintptr)

//nolint:unused // the handlers read them
var (
	// reportFD is the pipe to which the first handler writes.
	reportFD uintptr
	// goHandler is the handler of Go's runtime, to which the second jumps.
	goHandler uintptr
)

// faults are the signals that Go's runtime takes for a crash, whoever has sent them.
var faults = []syscall.Signal{
	unix.SIGABRT, unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSTKFLT, unix.SIGSYS,
}

// sigaction is the kernel's struct sigaction.
type sigaction struct {
	handler  uintptr
	flags    uint64
	restorer uintptr
	mask     uint64
}

// signalInfo is the start of the kernel's siginfo_t.
type signalInfo struct {
	Signal, _, Code, _ int32
	// PID is 0 for a sender outside this PID namespace.
	PID, _ int32
}

func (info signalInfo) sender() sender {
	switch {
	case info.Code > 0:
		return kernel
	case info.PID == 0:
		return outside
	}
	return inside
}

// receive calls handle for each of some signals. One that this process was started to ignore stays ignored.
func receive(signals []syscall.Signal, handle func(syscall.Signal, sender)) {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		panic(err) // a process that has just started has descriptors left
	}
	reportFD = uintptr(pipe[1])

	var goAction sigaction
	changeAction(unix.SIGURG, nil, &goAction) // the runtime always handles this one
	goHandler = goAction.handler
	report := goAction
	filter := goAction
	report.handler, filter.handler = handlers()
	for _, sig := range faults {
		changeAction(sig, &filter, nil)
	}
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			// For SIGPIPE, this also keeps Go from exiting after a write to a closed log.
			signal.Ignore(sig)
			changeAction(sig, &report, nil)
		}
	}
	if startedIgnoring(unix.SIGTERM, &goAction) {
		signal.Ignore(unix.SIGTERM)
	}

	go func() {
		reports := os.NewFile(uintptr(pipe[0]), "signals")
		var info signalInfo
		for binary.Read(reports, binary.NativeEndian, &info) == nil {
			handle(syscall.Signal(info.Signal), info.sender())
		}
	}()
}

// startedIgnoring reports whether an entrypoint has run trap "" TERM before it executed this program.
//
// Go's runtime has replaced that setting with its handler, and offers no way to read it.
// But after signal.Ignore, that handler does what the old setting says.
// So a copy of this process tries it out. It exits with 0 only if it survives the signal.
func startedIgnoring(sig syscall.Signal, goAction *sigaction) bool {
	pid := forkAndRaise(sig, goAction)
	if pid <= 0 {
		return false
	}
	var status syscall.WaitStatus
	_, err := syscall.Wait4(pid, &status, 0, nil)
	return err == nil && status.Exited() && status.ExitStatus() == 0
}

// forkAndRaise may call nothing that needs Go's runtime, since the child has only one of its threads.
//
//go:nosplit
//go:norace
func forkAndRaise(sig syscall.Signal, action *sigaction) int {
	pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 {
		return 0
	}
	if pid == 0 {
		changeAction(sig, action, nil)
		self, _, _ := syscall.RawSyscall(syscall.SYS_GETPID, 0, 0, 0)
		_, _, errno = syscall.RawSyscall(syscall.SYS_KILL, self, uintptr(sig), 0)
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, uintptr(errno), 0, 0)
	}
	return int(pid)
}

// changeAction is rt_sigaction(2). That fails only for a signal or an address that is not valid.
//
//go:nosplit
//go:norace
//nolint:gosec // it has no wrapper
func changeAction(sig syscall.Signal, action, old *sigaction) {
	const maskSize = 8
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION,
		uintptr(sig), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(old)), maskSize, 0, 0)
}
