package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	sandboxVariable = "RIG_SANDBOX"

	// Hosts is /etc/hosts in a sandbox. Other names go to the stand-in for DNS.
	Hosts      = "127.0.0.1 localhost jenkins jenkins-agent proxy\n"
	resolvConf = "nameserver 127.0.0.1\nsearch ci.svc.corp.example svc.corp.example\n"
)

// Sandboxed reports whether this process is the first one of a sandbox.
func Sandboxed() bool {
	return os.Getenv(sandboxVariable) != "" && os.Getpid() == 1
}

// ManyUsers reports whether a sandbox has other users than root, which takes root outside.
func ManyUsers() bool {
	ids, _ := os.ReadFile("/proc/self/uid_map")
	fields := strings.Fields(string(ids))
	return os.Getuid() == 0 && len(fields) >= 3 && fields[2] != "1"
}

// CanSandbox reports whether this user may make a sandbox.
func CanSandbox() bool {
	return inSandbox(Bin("standin"), "container", "true").Run() == nil
}

// RunAgain runs this program again in a new sandbox, where it must call SetUpSandbox.
func RunAgain() error {
	cmd := inSandbox("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func inSandbox(program string, args ...string) *exec.Cmd {
	users := 1
	if ManyUsers() {
		users = 65536
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), sandboxVariable+"=1", "GORACE=atexit_sleep_ms=0")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:                 unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWUTS,
		UidMappings:                []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: users}},
		GidMappings:                []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: users}},
		GidMappingsEnableSetgroups: users > 1,
		Pdeathsig:                  syscall.SIGKILL,
	}
	return cmd
}

// Sandbox reports whether the test runs in a sandbox of its own. If it does
// not, Sandbox runs it again in one, and the caller has only to return.
func Sandbox(t *testing.T) bool {
	t.Helper()
	if Sandboxed() {
		if err := SetUpSandbox(); err != nil {
			t.Fatal(err)
		}
		return true
	}
	var pattern []string
	for part := range strings.SplitSeq(t.Name(), "/") {
		pattern = append(pattern, "^"+regexp.QuoteMeta(part)+"$")
	}
	out, err := inSandbox("/proc/self/exe", "-test.v", "-test.timeout=30m", "-test.run="+strings.Join(pattern, "/")).CombinedOutput()
	// Indented, the inner run's results are not taken for this one's.
	report := "\n" + regexp.MustCompile(`(?m)^`).ReplaceAllString(string(out), "| ")
	switch _, ran := errors.AsType[*exec.ExitError](err); {
	case err != nil && !ran:
		t.Fatalf("cannot make a sandbox: %v; these tests need user namespaces, see CONTRIBUTING.md", err)
	case err != nil || !strings.Contains(report, "--- PASS: "+t.Name()+" ") && !strings.Contains(report, "--- SKIP: "):
		t.Fatal(report)
	case strings.Contains(report, "--- SKIP: "):
		t.Skip(regexp.MustCompile(`(?m)^\| .*(\[.*\] skip|_test\.go).*$`).FindAllString(report, -1))
	}
	for _, line := range regexp.MustCompile(`measured: .*`).FindAllString(report, -1) {
		t.Log(line)
	}
	return false
}

// SetUpSandbox turns new namespaces into a sandbox.
func SetUpSandbox() error {
	resolv, err := filepath.EvalSymlinks("/etc/resolv.conf")
	if err != nil {
		return err
	}
	err = errors.Join(
		unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""),
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		unix.Sethostname([]byte("sandbox")), loopbackUp())
	// These hold the machine's Docker socket, service account and hooks, if it has any.
	for _, dir := range []string{"/var/run", "/run", "/etc/jnlp-launcher"} {
		if _, missing := os.Stat(dir); missing == nil {
			err = errors.Join(err, unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
		}
	}
	if err = errors.Join(err, replace("/etc/hosts", Hosts), replace(resolv, resolvConf)); err != nil {
		return fmt.Errorf("cannot set up the sandbox: %w", err)
	}
	return nil
}

func replace(path, content string) error {
	own := path
	if !strings.HasPrefix(path, "/run/") {
		own = "/run/rig/" + filepath.Base(path)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o755), os.WriteFile(own, []byte(content), 0o644)); err != nil {
		return err
	}
	return unix.Mount(own, path, "", unix.MS_BIND, "")
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
