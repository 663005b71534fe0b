package rig

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// JVMs in different PID namespaces would warn about each other's files in /tmp.
const noPerfData = "-XX:-UsePerfData"

// AgentJar returns the real agent.jar that the user has named, or "".
func AgentJar() string {
	return os.Getenv("AGENT_JAR")
}

// Java returns the command line of the real Java.
func Java() []string {
	java, _ := exec.LookPath("java")
	return []string{java, noPerfData}
}

// RealEnv returns the variables that put the real agent in the stand-in's place.
func RealEnv() []string {
	return []string{"JENKINS_JAVA_BIN=" + strings.Join(Java(), " "), "JENKINS_AGENT_FILE=" + AgentJar()}
}

// serverJar has remoting's server side. An old agent needs a newer jar for that.
func serverJar() string {
	return cmp.Or(os.Getenv("CONTROLLER_JAR"), AgentJar())
}

// BuildRemoting compiles Controller.java, and makes its key.
func BuildRemoting() error {
	if _, err := os.Stat(Bin("identity.p12")); err == nil {
		return nil
	}
	if !filepath.IsAbs(AgentJar()) {
		return errors.New("AGENT_JAR must be the absolute path of an agent.jar")
	}
	return errors.Join(
		Run("javac", "-proc:none", "-cp", serverJar(), "-d", Bin("classes"), Root("test/rig/Controller.java")),
		Run("keytool", "-genkeypair", "-alias", "jenkins", "-keyalg", "RSA", "-keysize", "2048", "-dname", "CN=jenkins",
			"-storepass", "changeit", "-keystore", Bin("identity.p12")))
}

// Run runs a command. Its error has the output.
func Run(name string, args ...string) error {
	_, err := Output(exec.Command(name, args...))
	return err
}

// Output runs a command, and returns both of its outputs. Its error has them too.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, out)
	}
	return string(out), err
}

// remoting drives Controller.java.
type remoting struct {
	commands io.Writer
	answers  *bufio.Scanner
}

// NewRemoting starts a controller that the real agent can connect to. It is
// down until Do("up"), and ends with this process.
func NewRemoting() (Controller, error) {
	return NewRemotingAt("127.0.0.1")
}

// NewRemotingAt is NewRemoting on another address.
func NewRemotingAt(address string) (Controller, error) {
	cmd := exec.Command("java", noPerfData, "-cp", serverJar()+":"+Bin("classes"), "Controller", Bin("identity.p12"), address)
	commands, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // it also keeps the pipes from the garbage collector
	return remoting{commands, bufio.NewScanner(answers)}, nil
}

func (r remoting) Set(key, value string) error {
	_, err := r.ask(key + "=" + value)
	return err
}

func (r remoting) Do(action string) (string, error) {
	return r.ask("do=" + action)
}

func (r remoting) ask(line string) (string, error) {
	if _, err := fmt.Fprintln(r.commands, line); err != nil || !r.answers.Scan() {
		return "", errors.New("the controller has exited")
	}
	outcome, encoded, _ := strings.Cut(r.answers.Text(), " ")
	output, err := base64.StdEncoding.DecodeString(encoded)
	if outcome != "ok" {
		err = errors.New(string(output))
	}
	return string(output), err
}

// LinkJava makes a runtime from a JDK as the official agent image does. That links Java 17 and 21, which then
// have no class data archive of their own. It copies Java 25 whole. Without a JDK's directory, jlink is on PATH.
func LinkJava(jdk, to string) error {
	jlink := "jlink"
	if jdk != "" {
		jlink = filepath.Join(jdk, "bin", "jlink")
	}
	compress := "--compress=zip-6"
	switch version, _ := Output(exec.Command(jlink, "--version")); {
	case strings.HasPrefix(version, "17."):
		compress = "--compress=2"
	case strings.HasPrefix(version, "25") && jdk != "":
		return Run("cp", "-RLT", jdk, to)
	}
	return Run(jlink, "--strip-java-debug-attributes", compress, "--add-modules", "ALL-MODULE-PATH", "--no-man-pages", "--no-header-files", "--output", to)
}
