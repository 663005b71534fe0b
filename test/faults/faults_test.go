// Package faults puts the launcher under loads and faults that a script cannot
// make. By default each test is a quick sample; FULL=1 runs it at full size.
package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func TestMain(m *testing.M) {
	os.Exit(rig.Main(rig.Race, m.Run))
}

func size(quick, full int) int {
	if os.Getenv("FULL") != "" {
		return full
	}
	return quick
}

// pod is a sandbox with a controller and an API server.
type pod struct {
	*testing.T
	dir        string
	env        []string
	controller *standin.Controller
	api        *standin.APIServer
}

// newPod returns nil outside the sandbox, where the test has only to return.
func newPod(t *testing.T) *pod {
	t.Helper()
	if !rig.Sandbox(t) {
		return nil
	}
	p := &pod{T: t, dir: t.TempDir(), controller: standin.NewController("127.0.0.1", standin.NewCertificate("jenkins"))}
	_, err := standin.NewDNS()
	p.check(err)
	p.api, err = standin.NewAPIServer()
	p.check(err)
	account, err := p.api.Account(p.dir + "/account")
	p.check(err)
	p.env = slices.Concat(rig.Env(p.dir), account, []string{"LAUNCHER_HOOKS_DIR=" + p.dir + "/hooks"})
	p.check(os.Mkdir(p.dir+"/hooks", 0o755))
	p.do("up")
	return p
}

func (p *pod) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pod) do(action string) string {
	p.Helper()
	output, err := p.controller.Do(action)
	p.check(err)
	return output
}

func (p *pod) sh(script string) string {
	p.Helper()
	p.check(p.controller.Set("cmd", script))
	return p.do("sh")
}

func (p *pod) start(env ...string) *rig.Process {
	p.Helper()
	cmd := rig.Container(slices.Concat(p.env, env), "jnlp-launcher")
	cmd.Dir = p.dir
	launcher, err := rig.Start(cmd)
	p.check(err)
	return launcher
}

func (p *pod) read(name string) string {
	data, _ := os.ReadFile(p.dir + "/" + name) // a missing file is empty
	return string(data)
}

func (p *pod) awaitAgents(n int) {
	p.Helper()
	p.check(rig.Eventually(func() error {
		if got := len(p.controller.Connected()); got != n {
			return fmt.Errorf("%d agents are connected, not %d", got, n)
		}
		return nil
	}))
}

// A run goes through an outage, a connection, or a failure and its shutdown. The
// signal comes at any moment after the launcher has subscribed to it.
func TestSIGTERMAtAnyMoment(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	random, outcomes := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	runs := []struct {
		env    []string
		failed int
	}{
		{},
		{env: []string{"JENKINS_URL=http://jenkins:1/"}},
		{env: []string{"JENKINS_AGENT_NAME=gone", "LAUNCHER_CONNECT_TIMEOUT=1ms"}, failed: 77},
		{env: []string{"JENKINS_AGENT_NAME=static", "JENKINS_TUNNEL=nowhere:1", "LAUNCHER_CONNECT_TIMEOUT=5ms"}, failed: 69},
	}
	for i := range size(60, 1000) {
		run, asked := runs[i%len(runs)], p.api.Requests()
		p.check(os.RemoveAll(p.dir + "/reasons"))
		// The warning about an unknown variable is the launcher's first sign of life.
		launcher := p.start(append(run.env, "LAUNCHER_ALIVE=1", `LAUNCHER_CLEANUP_COMMAND=echo "$CLEANUP_REASON" >> reasons`)...)
		p.check(launcher.Await("LAUNCHER_ALIVE"))
		time.Sleep(time.Duration(random.Int64N(int64(time.Millisecond) << random.IntN(8))))
		launcher.Signal(syscall.SIGTERM)
		code, err := launcher.Exit()
		p.check(err)
		reason := p.read("reasons")
		want, known := map[string]int{"Terminated\n": 143, "UnknownAgent\n": 77, "HostNotFound\n": 69}[reason]
		if !known || code != want || code != 143 && code != run.failed || code == 143 && strings.Contains(p.api.Requests()[len(asked):], "/pods/") {
			t.Fatalf("run %d: exit code %d, hooks ran for %q, requests %q\n%s", i, code, reason, p.api.Requests()[len(asked):], launcher.Log())
		}
		outcomes[strings.TrimSpace(reason)]++
	}
	t.Log("measured:", outcomes)
}

func TestOrphansWhileHooksRun(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	const hooks = 50
	orphans := size(5000, 100_000)
	for i := range hooks {
		p.check(os.WriteFile(fmt.Sprintf("%s/hooks/%02d.sh", p.dir, i), fmt.Appendf(nil, "exec standin orphans %d %d", orphans/hooks, i+1), 0o644))
	}
	launcher := p.start("LAUNCHER_SHUTDOWN_TIMEOUT=1h", `LAUNCHER_CLEANUP_COMMAND=while grep -qs '^State:.Z' /proc/[0-9]*/status; do sleep 0.01; done; echo "no zombie"`)
	p.check(launcher.Await("is connected"))
	launcher.Signal(syscall.SIGTERM)
	for i := range hooks {
		p.check(launcher.Await(fmt.Sprintf(`hook %02d.sh: failed with status %d after`, i, i+1)))
	}
	p.check(launcher.Await("no zombie"))
	p.check(launcher.Exits(143))
	t.Logf("measured: %d orphans, and the statuses of %d hooks", orphans, hooks)
}

func TestALogThatNobodyReads(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	for _, closed := range []bool{false, true} {
		reader, writer, err := os.Pipe()
		p.check(err)
		defer reader.Close()
		// With the race detector on a busy machine, this hook can outlast the default limit. One that is blocked outlasts any.
		cmd := rig.Container(append(p.env, "LAUNCHER_HOOK_TIMEOUT=1h", "LAUNCHER_SHUTDOWN_TIMEOUT=1h",
			"LAUNCHER_CLEANUP_COMMAND=seq -f %0100g 20000; echo ran >> hook"), "jnlp-launcher")
		cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, writer, writer
		launcher, err := rig.Start(cmd)
		p.check(err)
		p.check(writer.Close())
		if p.awaitAgents(1); closed {
			p.check(reader.Close())
		}
		// The agent is not held up by its log, and its state is still followed.
		if got := p.sh("(head -c 20000000 /dev/zero; echo) > /proc/$PPID/fd/2; echo written"); got != "written\n" {
			t.Fatalf("the build says %q", got)
		}
		p.do("noreconnect")
		launcher.Signal(syscall.SIGTERM)
		p.check(launcher.Exits(0))
		p.awaitAgents(0)
	}
	if got := p.read("hook"); got != "ran\nran\n" {
		t.Errorf("the hooks wrote %q", got)
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	disk := p.dir + "/agent"
	p.check(os.Mkdir(disk, 0o755))
	p.check(unix.Mount("tmpfs", disk, "tmpfs", 0, "size=64k"))
	defer func() { _ = unix.Unmount(disk, unix.MNT_DETACH) }()
	env := []string{"LAUNCHER_TERMINATION_LOG=" + disk + "/message", "LAUNCHER_REFUSAL_TIMEOUT=1ms", "LAUNCHER_DELETE_DELAY=0"}

	// A build fills the disk. The verdict still reaches the sidecar.
	sidecar, err := rig.Start(rig.Container(slices.Concat(p.env, env), "jnlp-launcher", "sidecar"))
	p.check(err)
	launcher := p.start(env...)
	p.check(sidecar.Await("following the agent"))
	p.awaitAgents(1)
	p.sh("cat /dev/zero > agent/filler")
	p.do("remove")
	p.check(launcher.Await("cannot write the termination message.*no space"))
	p.check(launcher.Exits(77))
	p.check(sidecar.Exits(77))

	// The disk is full from the start. The agent works alone.
	p.check(p.controller.Set("name", ""))
	launcher = p.start(env...)
	p.check(launcher.Await("will not see this agent.*no space"))
	p.awaitAgents(1)
	p.do("remove")
	p.check(launcher.Exits(77))
	if n := strings.Count(p.api.Requests(), "\nDELETE "); n != 2 {
		t.Errorf("%d deletions, want 2:\n%s", n, p.api.Requests())
	}
}
