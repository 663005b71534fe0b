package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

const crowdSize = 10_000

// crowd has a sidecar list 10,000 processes in a container that is at its memory limit.
// It needs root, cgroup v1 and about 10 GiB.
func (b bench) crowd() {
	cgroup := "/sys/fs/cgroup/memory/" + filepath.Base(rig.Bin(""))
	if err := os.Mkdir(cgroup, 0o755); err != nil {
		fmt.Println("The figures for 10,000 processes are skipped:", err)
		return
	}
	defer os.Remove(cgroup)
	read := func(file, key string) int {
		content, err := os.ReadFile(filepath.Join(cgroup, file))
		check(err)
		n, err := strconv.Atoi(regexp.MustCompile(`(?m)^` + key + `(\d+)`).FindStringSubmatch(string(content))[1])
		check(err)
		return n
	}
	sidecar, _ := b.start([]string{"LAUNCHER_CLEANUP_COMMAND=exec standin now"}, "-cgroup="+cgroup, "jnlp-launcher", "sidecar")
	defer sidecar.Stop()
	check(sidecar.Await("waiting for the pod's end"))
	inside := func(script string) {
		_, err := rig.Output(sidecar.Exec(b.env, "sh", "-c", "echo 0 > "+cgroup+"/cgroup.procs; exec >/dev/null 2>&1; "+script))
		check(err)
	}
	inside(fmt.Sprintf("for i in $(seq %d); do busybox sleep 999 & done", crowdSize))

	// The processes' own memory must be 90% of the limit, and the kernel's share for so many is large.
	ballast := 10 * read("memory.kmem.usage_in_bytes", "")
	inside(fmt.Sprintf("standin hold %d &", ballast>>20))
	check(rig.Eventually(func() error {
		if held := read("memory.stat", "total_rss "); held < ballast {
			return fmt.Errorf("only %d bytes are held", held)
		}
		return nil
	}))
	time.Sleep(3 * time.Second) // until the use stands still
	before := rig.UsageOf(sidecar.Process.Pid)
	limit := read("memory.usage_in_bytes", "") + 8<<20
	check(os.WriteFile(cgroup+"/memory.limit_in_bytes", []byte(strconv.Itoa(limit)), 0))
	check(sidecar.Await("MemoryNearLimit"))
	time.Sleep(20 * time.Second)
	after := rig.UsageOf(sidecar.Process.Pid)
	row("private memory while listing (baseline: before)", mib(before.PrivateKiB), mib(after.PrivateKiB), "", "")
	row("CPU in 20 s of that", "", (after.CPU - before.CPU).Round(time.Millisecond).String(), "", "")
	row("OOM kills, with 8 MiB to spare", "", fmt.Sprint(read("memory.oom_control", "oom_kill ")), "", "0")

	for !isListing(sidecar.Process.Pid) {
		time.Sleep(time.Millisecond)
	}
	began := time.Now()
	sidecar.Signal(syscall.SIGTERM)
	row("SIGTERM to the first hook, in the middle of a listing", "", stamp(sidecar, "running").Sub(began).String(), "", "")
}

// isListing reports whether a launcher has a list of processes open.
func isListing(pid int) bool {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		target, _ := os.Readlink(descriptor)
		return strings.HasSuffix(target, "/cgroup.procs")
	})
}
