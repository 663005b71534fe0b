package rig

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

// Controller is a stand-in for Jenkins: the one in Go, or the one around remoting's server side.
type Controller interface {
	Set(key, value string) error
	Do(action string) (string, error)
}

// Scripts runs the scripts that match a pattern, each in a sandbox. CONTRIBUTING.md
// describes their commands.
type Scripts struct {
	Pattern string
	// Env comes on top of an agent container's variables.
	Env []string
	// Controller, if set, makes a script's controller, which is down.
	Controller func() (Controller, error)
}

// Run runs them.
func (s Scripts) Run(t *testing.T) {
	files, _ := filepath.Glob(s.Pattern)
	if len(files) == 0 {
		t.Fatalf("no script matches %s", s.Pattern)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			s.RunFile(t, file)
		})
	}
}

// RunFile runs one script as the test t.
func (s Scripts) RunFile(t *testing.T, file string) {
	if !Sandbox(t) {
		return
	}
	w := &world{scripts: s, processes: map[string]*Process{}, cert: standin.NewCertificate("jenkins", "localhost", "127.0.0.1")}
	testscript.Run(t, testscript.Params{
		Files: []string{file}, Setup: w.setup, RequireExplicitExec: true,
		Condition: func(name string) (bool, error) {
			if variable, ok := strings.CutPrefix(name, "set:"); ok {
				return slices.ContainsFunc(s.Env, func(pair string) bool { return strings.HasPrefix(pair, variable+"=") }), nil
			}
			if name != "users" {
				return false, errors.New("no such condition")
			}
			return ManyUsers(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"start": plain(w.start), "await": plain(w.await), "signal": plain(w.signal), "exits": plain(w.exits), "run": plain(w.run),
			"running": plain(w.running), "requested": plain(w.requested), "eventually": plain(w.eventually),
			"controller": plain(w.setController), "apiserver": plain(w.setAPIServer), "dns": plain(w.setDNS), "capture": plain(capture),
		},
	})
}

func plain(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// world is what one script has started.
type world struct {
	scripts    Scripts
	dir        string
	cert       standin.Certificate
	processes  map[string]*Process
	controller Controller
	api        *standin.APIServer
	dns        *standin.DNS
}

func (w *world) setup(env *testscript.Env) (err error) {
	w.dir = env.WorkDir
	env.Vars = slices.Concat(env.Vars, Env(w.dir), []string{
		"LAUNCHER_HOOKS_DIR=" + w.dir + "/hooks", "STANDIN_RECORD=" + w.dir + "/java",
		"SECRET_VALUE=" + standin.Secret, "BIN=" + Bin(""), "REPO=" + Root(""),
	}, w.scripts.Env)
	env.Defer(func() {
		for _, p := range w.processes {
			p.Stop()
		}
	})
	w.dns, err = standin.NewDNS()
	return errors.Join(err, os.Chmod(filepath.Dir(w.dir), 0o755), os.Chmod(w.dir, 0o777), os.MkdirAll(w.dir+"/hooks", 0o777), os.MkdirAll(w.dir+"/tls", 0o755),
		os.WriteFile(w.dir+"/tls/ca.pem", w.cert.Cert, 0o644), os.WriteFile(w.dir+"/tls/cert.pem", w.cert.Cert, 0o644),
		os.WriteFile(w.dir+"/tls/key.pem", w.cert.Key, 0o644), os.WriteFile(w.dir+"/tls/other.pem", standin.NewCertificate("other").Cert, 0o644))
}

// named takes a leading @name. Without one, a command is about the process "agent".
func named(args []string) (string, []string) {
	if len(args) > 0 && strings.HasPrefix(args[0], "@") {
		return args[0][1:], args[1:]
	}
	return "agent", args
}

func (w *world) process(ts *testscript.TestScript, args []string, want int) (*Process, []string) {
	name, args := named(args)
	if w.processes[name] == nil || len(args) != want {
		ts.Fatalf("no process %q, or not %d arguments", name, want)
	}
	return w.processes[name], args
}

// start: [@name] [-pod=UID] [-exec=NAME] [container flags] [NAME=value...] command...
func (w *world) start(ts *testscript.TestScript, args []string) {
	name, args := named(args)
	if old := w.processes[name]; old != nil && old.Running() {
		ts.Fatalf("%s is still running", name)
	}
	// ts has no way to list its variables but this.
	ts.Check(ts.Exec("sh", "-c", "env -0 > /run/rig/env"))
	env := strings.Split(strings.TrimSuffix(ts.ReadFile("/run/rig/env"), "\x00"), "\x00")
	var target *Process
	pod, flags := standin.PodUID, []string{"-hostname=" + standin.Name}
	for ; strings.Contains(args[0], "="); args = args[1:] {
		if uid, ok := strings.CutPrefix(args[0], "-pod="); ok {
			pod = uid
		} else if other, ok := strings.CutPrefix(args[0], "-exec="); ok {
			target, _ = w.process(ts, []string{"@" + other}, 0)
		} else if strings.HasPrefix(args[0], "-") {
			flags = append(flags, args[0])
		} else {
			env = append(env, args[0])
		}
	}
	hosts := filepath.Join("/run/kubelet/pods", pod, "etc-hosts")
	if _, err := os.Stat(hosts); err != nil {
		ts.Check(errors.Join(os.MkdirAll(filepath.Dir(hosts), 0o755), os.WriteFile(hosts, []byte(Hosts), 0o644)))
	}
	cmd := Container(env, slices.Concat(flags, []string{"-hosts=" + hosts}, args)...)
	if target != nil {
		cmd = target.Exec(env, args...)
	}
	cmd.Dir = w.dir
	p, err := Start(cmd)
	ts.Check(err)
	w.processes[name] = p
}

// await: [@name] pattern
func (w *world) await(ts *testscript.TestScript, args []string) {
	p, args := w.process(ts, args, 1)
	ts.Check(p.Await(args[0]))
}

// signal: [@name] TERM
func (w *world) signal(ts *testscript.TestScript, args []string) {
	p, args := w.process(ts, args, 1)
	ts.Check(p.Process.Signal(unix.SignalNum("SIG" + args[0])))
}

// exits: [@name] code
func (w *world) exits(ts *testscript.TestScript, args []string) {
	p, args := w.process(ts, args, 1)
	code, err := strconv.Atoi(args[0])
	ts.Check(errors.Join(err, p.Exits(code)))
	show(ts, p)
}

// running: [@name]
func (w *world) running(ts *testscript.TestScript, args []string) {
	p, _ := w.process(ts, args, 0)
	if show(ts, p); !p.Running() {
		ts.Fatalf("it has exited")
	}
}

// show makes a process's output the script's stdout and stderr. No test may see the secret there.
func show(ts *testscript.TestScript, p *Process) {
	stdout, stderr := p.Output()
	_, _ = io.WriteString(ts.Stdout(), stdout)
	_, _ = io.WriteString(ts.Stderr(), stderr)
	if strings.Contains(stdout+stderr, standin.Secret[:16]) {
		ts.Fatalf("the output shows the secret")
	}
}

// run: code, and what start takes
func (w *world) run(ts *testscript.TestScript, args []string) {
	w.start(ts, append([]string{"@run"}, args[1:]...))
	w.exits(ts, []string{"@run", args[0]})
}

// eventually: what run takes
func (w *world) eventually(ts *testscript.TestScript, args []string) {
	code, err := strconv.Atoi(args[0])
	ts.Check(errors.Join(err, Eventually(func() error {
		w.start(ts, append([]string{"@run"}, args[1:]...))
		return w.processes["run"].Exits(code)
	})))
	show(ts, w.processes["run"])
}

// capture: NAME, which is set to stdout
func capture(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

// setController: [key=value...] [do=action]. The first use brings the controller up, unless it has an action.
func (w *world) setController(ts *testscript.TestScript, args []string) {
	if w.controller == nil {
		w.controller = standin.NewController("127.0.0.1", w.cert)
		if w.scripts.Controller != nil {
			var err error
			w.controller, err = w.scripts.Controller()
			ts.Check(err)
		}
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "do=") }) {
			args = append(args, "do=up")
		}
	}
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		if key != "do" {
			ts.Check(w.controller.Set(key, value))
			continue
		}
		output, err := w.controller.Do(value)
		ts.Check(err)
		_, _ = io.WriteString(ts.Stdout(), output)
	}
}

// setAPIServer: [key=value...]. It prints the requests so far. The first use gives containers a token.
func (w *world) setAPIServer(ts *testscript.TestScript, args []string) {
	if w.api == nil {
		var err error
		w.api, err = standin.NewAPIServer()
		ts.Check(err)
		vars, err := w.api.Account(w.dir + "/account")
		ts.Check(err)
		assign(ts, vars, func(name, value string) error { ts.Setenv(name, value); return nil })
	}
	assign(ts, args, w.api.Set)
	_, _ = io.WriteString(ts.Stdout(), w.api.Requests())
}

// requested: pattern, which a request to the API server must come to match
func (w *world) requested(ts *testscript.TestScript, args []string) {
	ts.Check(Eventually(func() error {
		if requests := w.api.Requests(); !regexp.MustCompile("(?m)" + args[0]).MatchString(requests) {
			return errors.New("no such request in:\n" + requests)
		}
		return nil
	}))
}

// setDNS: name=address...
func (w *world) setDNS(ts *testscript.TestScript, args []string) {
	assign(ts, args, w.dns.Set)
}

func assign(ts *testscript.TestScript, pairs []string, set func(key, value string) error) {
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		ts.Check(set(key, value))
	}
}
