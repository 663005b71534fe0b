// Package rig runs the built launcher as a real process. The launcher signals
// whole containers and removes clusters, so the rig runs it only in a sandbox:
// user, PID, network and mount namespaces with no way out and an empty /run.
package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

const (
	module = "github.com/jnlp-launcher/jnlp-launcher"
	// binVariable passes the built programs to a process in a sandbox.
	binVariable = "RIG_BIN"
)

// Bin returns the path of a built program, or of the stand-in's agent.jar.
func Bin(name string) string {
	return filepath.Join(os.Getenv(binVariable), name)
}

// Root returns the path of a file in the repository.
func Root(name string) string {
	dir, _ := os.Getwd()
	for _, err := os.Stat(dir + "/go.mod"); err != nil && dir != "/"; _, err = os.Stat(dir + "/go.mod") {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, name)
}

// Main builds the programs, unless a parent has, and calls run. With race, the
// launcher gets the race detector; otherwise it is the binary that ships, or
// the one that BINARY names.
func Main(race bool, run func() int) int {
	if os.Getenv(binVariable) != "" {
		return run()
	}
	dir, err := os.MkdirTemp("", "rig-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = errors.Join(os.Chmod(dir, 0o755), os.Setenv(binVariable, dir), build(race))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build the programs to test:", err)
		return 1
	}
	return run()
}

func build(race bool) error {
	flags, cgo := []string{"-ldflags=-s -w"}, "0" // as in the Makefile
	if race {
		flags, cgo = []string{"-race"}, "1"
	}
	var launcher error
	if given := os.Getenv("BINARY"); given != "" {
		launcher = Run("cp", given, Bin("jnlp-launcher"))
	} else {
		launcher = goBuild(cgo, "jnlp-launcher", module+"/cmd/jnlp-launcher", flags...)
	}
	return errors.Join(launcher,
		goBuild("0", "standin", module+"/test/cmd/standin"),
		os.Symlink("jnlp-launcher", Bin("jenkins-agent")),
		os.Symlink("standin", Bin("java")),
		os.Symlink("standin", Bin("dockerd")),
		os.WriteFile(Bin("agent.jar"), standin.Jar(standin.Version), 0o644),
		os.WriteFile(Bin("agent-4.13.3.jar"), standin.Jar("4.13.3"), 0o644))
}

func goBuild(cgo, name, pkg string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-trimpath", "-buildvcs=false", "-tags=netgo,osusergo", "-o", Bin(name)}, flags...), pkg)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	_, err := Output(cmd)
	return err
}

// BuildFor builds the launcher for another architecture.
func BuildFor(architecture, path string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", path, module+"/cmd/jnlp-launcher")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+architecture)
	_, err := Output(cmd)
	return err
}

// BuildRelease makes a release's binary, which is named by its commit.
func BuildRelease(release string) error {
	if _, err := os.Stat(Bin(release)); err == nil { // in a sandbox it is built already
		return nil
	}
	const script = `
		mkdir "$1.src"
		git -C "$0" archive -o "$1.tar" "$2"
		tar -xf "$1.tar" -C "$1.src"
		CGO_ENABLED=0 go build -C "$1.src" -trimpath -buildvcs=false -o "$1" ./cmd/jnlp-launcher`
	return Run("sh", "-ec", script, Root(""), Bin(release), release)
}
