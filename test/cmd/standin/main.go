// Command standin is the programs that tests run under the launcher. The name
// of its file chooses one. Under the names standin and compiler, its first argument does.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig/container"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func main() {
	name, args := filepath.Base(os.Args[0]), os.Args[1:]
	if (name == "standin" || name == "compiler") && len(args) > 0 {
		name, args = args[0], args[1:]
	}
	var err error
	switch name {
	case "java":
		os.Exit(standin.Agent(args))
	case "rootless-podman":
		err = syscall.Exec("/proc/self/exe", append([]string{"podman"}, args...), os.Environ())
	case "dockerd", "rootlesskit", "podman":
		err = standin.Dockerd(args)
	case "container":
		// A container starts with no signal ignored, even if the tests run under nohup.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGHUP)
		err = container.Enter(args)
	case "orphans":
		if err = orphans(args[0]); err == nil {
			status, _ := strconv.Atoi(args[1])
			os.Exit(status)
		}
	case "hog":
		hog(len(args) > 0)
	case "jar":
		_, err = os.Stdout.Write(standin.Jar(standin.Version))
	case "hold":
		err = hold(args)
	case "controller":
		err = controller()
	case "terminal":
		err = standin.OnTerminal(args)
	case "lease":
		err = lease(args[0])
	case "now":
		fmt.Println("running at", time.Now().UnixNano())
	case "listen":
		err = listen(args[0])
	default:
		err = errors.New("no such program")
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "standin %s: %v\n", name, err)
		os.Exit(125)
	}
}

// orphans makes children that exit at once, and that belong to this process's
// parent from the start. Orphans look the same to that parent, and cost two processes each.
func orphans(count string) error {
	n, err := strconv.Atoi(count)
	for n > 0 {
		if errno := fork(syscall.CLONE_PARENT); errno == 0 {
			n--
		} else if errno != syscall.EAGAIN { // otherwise the reaper will catch up
			return errno
		}
	}
	return err
}

// fork makes a process that exits at once.
//
//go:nosplit
//go:norace
func fork(flags uintptr) syscall.Errno {
	pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, flags|uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
	if errno == 0 && pid == 0 {
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return errno
}

// hog takes every PID that it can get, and then floods both outputs. Its children are zombies that it never reaps.
// With forever, it goes on taking each PID that becomes free, and prints nothing more.
func hog(forever bool) {
	for fork(0) == 0 {
		continue
	}
	fmt.Println("no PID is left")
	for forever {
		_ = fork(0)
		time.Sleep(time.Millisecond)
	}
	for range 5000 {
		_ = fork(0)
		fmt.Println(strings.Repeat("x", 200))
		fmt.Fprintln(os.Stderr, strings.Repeat("y", 200))
	}
	fmt.Println("the flood is over")
	time.Sleep(time.Hour)
}

// hold uses as many MiB as its first argument says. At each SIGUSR1 it grows to the next argument.
func hold(sizes []string) error {
	grow := make(chan os.Signal, 1)
	signal.Notify(grow, syscall.SIGUSR1)
	var held [][]byte
	for _, size := range sizes {
		mebibytes, err := strconv.Atoi(size)
		if err != nil {
			return err
		}
		for len(held) < mebibytes {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
		<-grow
	}
	runtime.KeepAlive(held)
	return nil
}

// lease makes each opening of a file wait, as a volume that hangs does. The kernel allows that for 45 s.
func lease(path string) error {
	signal.Ignore(syscall.SIGIO)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK); err != nil {
		return err
	}
	fmt.Println("leased")
	time.Sleep(time.Hour)
	return nil
}

// controller serves any agent, on every address.
func controller() error {
	c := standin.NewController("", standin.NewCertificate("jenkins"))
	_, err := c.Do("up")
	if err = errors.Join(err, c.Set("name", "*")); err == nil {
		fmt.Println("ok")
		select {}
	}
	return err
}

// listen prints each HTTP request, and answers 200.
func listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("listening")
	return http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { fmt.Println(r.Method, r.URL) })) //nolint:gosec // a stand-in
}
