package faults

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// The filter for a build's signals is written in assembly for each architecture. The scripts test this machine's.
func TestSignalsOnArm64(t *testing.T) {
	t.Parallel()
	const qemu = "qemu-aarch64-static"
	if _, err := exec.LookPath(qemu); runtime.GOARCH == "arm64" || err != nil && os.Getenv("CI") == "" {
		t.Skip("needs qemu-user-static, on another architecture")
	}
	binary := rig.Bin("jnlp-launcher-arm64")
	if !rig.Sandboxed() {
		if err := rig.BuildFor("arm64", binary); err != nil {
			t.Fatal(err)
		}
	}
	p := newPod(t)
	if p == nil {
		return
	}
	sidecar, err := rig.Start(rig.Container(p.env, qemu, binary, "sidecar"))
	p.check(err)
	p.check(sidecar.Await("waiting for the pod's end"))
	// None of these is the runtime's signal, so the exit code shows which one has counted.
	_, err = rig.Output(sidecar.Exec(p.env, "sh", "-c", "for round in $(seq 100); do kill -INT 1; kill -HUP 1; kill -ABRT 1; done"))
	p.check(err)
	sidecar.Signal(syscall.SIGTERM)
	p.check(sidecar.Exits(143))
}
