// Command demo shows the launcher's main job against stand-ins. It touches no
// real Docker daemon and no real cluster.
package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

func main() {
	os.Exit(rig.Main(false, func() int {
		if err := enter(); err != nil {
			fmt.Fprintln(os.Stderr, "demo:", err)
			return 1
		}
		return 0
	}))
}

// enter runs the demo in a sandbox, or beside this process where none can be made.
func enter() error {
	if rig.Sandboxed() {
		if err := rig.SetUpSandbox(); err != nil {
			return err
		}
		if _, err := standin.NewDNS(); err != nil {
			return err
		}
		return show("jenkins", "8080", "50000")
	}
	if rig.AgentJar() != "" {
		if err := rig.BuildRemoting(); err != nil {
			return err
		}
	}
	if rig.CanSandbox() || rig.AgentJar() != "" {
		return rig.RunAgain()
	}
	fmt.Println("User namespaces are not allowed here, so the launcher will not be PID 1.")
	return show("127.0.0.1", freePort(), freePort())
}

func freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "0"
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

type demo struct {
	env        []string
	controller rig.Controller
	api        *standin.APIServer
}

func show(host, webPort, agentPort string) error {
	dir, err := os.MkdirTemp("", "demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var d demo
	if d.api, err = standin.NewAPIServer(); err != nil {
		return err
	}
	account, err := d.api.Account(dir + "/account")
	d.env = slices.Concat(rig.Env(dir), account, []string{
		"JENKINS_URL=http://" + host + ":" + webPort + "/", "LAUNCHER_KIND_CLEANUP=off", "LAUNCHER_HOOKS_DIR=" + dir + "/10-report.sh",
	})
	err = errors.Join(err, os.WriteFile(dir+"/10-report.sh", []byte(`echo "cleaning up after $CLEANUP_REASON, with ${CLEANUP_SECONDS}s for it"`), 0o644))
	if err != nil {
		return err
	}
	if rig.AgentJar() != "" {
		fmt.Println("The agent is real. The controller is a stand-in around remoting's server side, and the API server is a stand-in.")
		d.env = append(d.env, rig.RealEnv()...)
		d.controller, err = rig.NewRemoting()
	} else {
		fmt.Println("The launcher is real. The agent, the controller and the API server are stand-ins; AGENT_JAR names a real agent.")
		d.controller = standin.NewController("127.0.0.1", standin.NewCertificate(host))
		err = errors.Join(d.controller.Set("http", webPort), d.controller.Set("tcp", agentPort), d.controller.Set("https", "-1"))
	}
	if err == nil {
		err = d.healthyPod()
	}
	if err == nil {
		err = d.badTunnel()
	}
	return err
}

func say(what string) error {
	_, err := fmt.Printf("\n# %s\n", what)
	return err
}

// start runs the launcher. Its lines are shown, and of Java's the few that mark a change.
func (d demo) start(env ...string) (*rig.Process, error) {
	cmd := exec.Command(rig.Bin("jnlp-launcher"))
	cmd.Env = slices.Concat(d.env, env)
	if rig.Sandboxed() {
		cmd = rig.Container(cmd.Env, "jnlp-launcher")
	}
	return rig.Watch(cmd, func(line string) {
		for _, mark := range []string{" jnlp-launcher ", ": Connected", "UnresolvedAddressException", "HostNotFound: ", "hint: "} {
			if strings.Contains(line, mark) {
				fmt.Println(line)
				return
			}
		}
	})
}

// steps stops at the first error.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) healthyPod() error {
	_ = say("1. A pod starts while the controller is down. The launcher backs off, and starts no JVM yet.")
	launcher, err := d.start()
	if err != nil {
		return err
	}
	defer launcher.Stop()
	return steps(
		func() error { return errors.Join(launcher.Await("Unreachable.*\n"), d.controller.Set("status", "503")) },
		func() error { _, err := d.controller.Do("up"); return err },
		func() error { return launcher.Await("ControllerUnavailable.*\n") },
		func() error {
			return errors.Join(say("2. The controller is ready."), d.controller.Set("status", "200"))
		},
		func() error { return launcher.Await("is connected\n") },
		func() error {
			return errors.Join(say("3. The pod is deleted: SIGTERM."), launcher.Process.Signal(syscall.SIGTERM))
		},
		func() error { return launcher.Exits(143) },
		func() error { _, err := fmt.Println("exit code 143"); return err })
}

func (d demo) badTunnel() error {
	_ = say("4. Another pod has JENKINS_TUNNEL=jenkins-service-bad:50000, and 3s to connect in place of 60s.")
	launcher, err := d.start("JENKINS_TUNNEL=jenkins-service-bad:50000", "LAUNCHER_CONNECT_TIMEOUT=3s")
	if err != nil {
		return err
	}
	defer launcher.Stop()
	if err := launcher.Exits(69); err != nil {
		return err
	}
	fmt.Println("exit code 69")
	_ = say("5. What the API server was asked: an Event, a dry run, and the deletion.")
	for request := range strings.Lines(d.api.Requests()) {
		fmt.Println(strings.Join(strings.Fields(request)[:3], " "))
	}
	if !strings.Contains(d.api.Requests(), "\nDELETE ") {
		return errors.New("the pod was not deleted")
	}
	return nil
}
