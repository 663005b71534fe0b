package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

// launcherAlone has the figures for which a stand-in agent will do. Their baseline is tini.
func (b bench) launcherAlone() {
	b.controller = standin.NewController("127.0.0.1", standin.NewCertificate("jenkins"))
	b.do("up")
	defer b.do("down")
	_, err := exec.LookPath("tini")
	check(err)
	for _, group := range []struct {
		name string
		run  func()
	}{{"latency", b.latencies}, {"idle", b.idle}, {"relay", b.relay}, {"crowd", b.crowd}} {
		if wanted(group.name) {
			group.run()
		}
	}
}

// Both sides end when a small Go program, started as the child or as the hook, has begun to run.
func (b bench) latencies() {
	toChild := func(env []string, args ...string) func() time.Duration {
		return func() time.Duration {
			p, began := b.start(env, args...)
			defer p.Stop()
			return stamp(p, "running").Sub(began)
		}
	}
	all := interleave(5**rounds, toChild(nil, words("tini -- standin now")...), toChild([]string{"JENKINS_JAVA_BIN=standin now"}, "jnlp-launcher"))
	compare("exec to starting Java, with preflight", all[0], all[1], "15 ms")

	check(os.Symlink(rig.Bin("standin"), b.dir+"/now"))
	toHook := func(env []string, args ...string) func() time.Duration {
		return func() time.Duration {
			p, _ := b.start(env, args...)
			defer p.Stop()
			check(p.Await("Connected"))
			time.Sleep(20 * time.Millisecond) // as in a pod, the process is idle when the signal comes
			began := time.Now()
			p.Signal(syscall.SIGTERM)
			return stamp(p, "running").Sub(began)
		}
	}
	all = interleave(5**rounds,
		toHook(nil, "tini", "--", "sh", "-c", `trap "exec ./now" TERM; echo Connected; sleep 9 & wait`),
		toHook([]string{"LAUNCHER_HOOKS_DIR=now"}, "jnlp-launcher"))
	compare("SIGTERM to the first hook", all[0], all[1], "10 ms")
}

func mib(kib int) string {
	return fmt.Sprintf("%.1f MiB", float64(kib)/1024)
}

func (b bench) idle() {
	tini, _ := b.start(nil, words("tini -- sleep 9999")...)
	defer tini.Stop()
	agent, _ := b.start(nil, "jnlp-launcher")
	defer agent.Stop()
	sidecar, _ := b.start(nil, "jnlp-launcher", "sidecar")
	defer sidecar.Stop()
	check(agent.Await("is connected"))
	check(sidecar.Await("following"))
	usage := func() []rig.Usage {
		return []rig.Usage{rig.UsageOf(tini.Process.Pid), rig.UsageOf(agent.Process.Pid), rig.UsageOf(sidecar.Process.Pid)}
	}
	time.Sleep(2 * time.Second)
	const minutes = 2.5 // long enough for the collection that Go forces every 2 minutes
	before, requests := usage(), b.do("requests")
	time.Sleep(minutes * 60 * time.Second)
	after := usage()

	size := func(path string) string {
		info, err := os.Stat(path)
		check(err)
		return fmt.Sprintf("%.2f MB", float64(info.Size())/1e6)
	}
	tiniPath, _ := exec.LookPath("tini")
	row("size", size(tiniPath), size(rig.Bin("jnlp-launcher")), "", "14 MB")
	cpu := func(i int) string { return fmt.Sprintf("%.2f ms", (after[i].CPU-before[i].CPU).Seconds()*1000/minutes) }
	for i, who := range []string{"", "connected agent", "sidecar"} {
		if i > 0 {
			row("resident memory, "+who, mib(after[0].ResidentKiB), mib(max(before[i].ResidentKiB, after[i].ResidentKiB)), "", "18 MiB")
			row("private memory, "+who, mib(after[0].PrivateKiB), mib(max(before[i].PrivateKiB, after[i].PrivateKiB)), "", "5 MiB")
			row("idle CPU a minute, "+who, cpu(0), cpu(i), "", "30 ms")
		}
	}
	row("bytes of requests while connected", "", fmt.Sprint(len(b.do("requests"))-len(requests)), "", "0")
}

// relay sends 100 MB of the agent's output to a reader: by cat, and by the launcher.
func (b bench) relay() {
	const size = 100_000_000
	peak, cpu := 0, time.Duration(0)
	through := func(fd string, env []string, args ...string) func() time.Duration {
		return func() time.Duration {
			cmd := b.command(env, args...)
			out, err := map[string]func() (io.ReadCloser, error){"1": cmd.StdoutPipe, "2": cmd.StderrPipe}[fd]()
			check(err)
			p, err := rig.Start(cmd)
			check(err)
			defer p.Stop()
			_, err = io.CopyN(io.Discard, out, 1000)
			check(err)
			began := time.Now()
			_, err = io.CopyN(io.Discard, out, size-2000)
			check(err)
			took := time.Since(began)
			if args[0] == "jnlp-launcher" {
				usage := rig.UsageOf(p.Process.Pid)
				peak, cpu = max(peak, usage.PeakKiB), usage.CPU
			}
			return took
		}
	}
	const line = "INFO: 2026-01-01 12:00:00.000 hudson.remoting.Channel sent 4096 bytes to 10.0.0.1:50000 in 0 ms"
	for _, c := range [][3]string{{"lines", "yes '" + line + "'", "2"}, {"lines on stdout", "yes '" + line + "'", "1"}, {"one line", "tr '\\0' x </dev/zero", "2"}} {
		check(rig.Run("sh", "-c", fmt.Sprintf("(echo INFO: Connected; %s) | head -c %d > %s/output", c[1], size, b.dir)))
		check(os.WriteFile(b.dir+"/noisy", []byte("#!/bin/sh\necho 'INFO: Setting up agent: agent-1' >&2\ncat output >&"+c[2]+"\nsleep 99\n"), 0o755))
		peak = 0
		all := interleave(max(*rounds/3, 1), through(c[2], nil, "tini", "--", "sh", "-c", "./noisy 2>&1 | cat >&"+c[2]), through(c[2], []string{"JENKINS_JAVA_BIN=./noisy"}, "jnlp-launcher"))
		rate := func(s samples) string { return fmt.Sprintf("%.0f MB/s", size/1e6/rig.Median(s).Seconds()) }
		row("relaying 100 MB as "+c[0]+" (baseline: cat)", rate(all[0]), rate(all[1]), "", "100 MB/s")
		row("the same for each second of the launcher's CPU", "", fmt.Sprintf("%.0f MB", size/1e6/cpu.Seconds()), "", "100 MB")
		row("peak memory while doing that", "", mib(peak), "", "24 MiB")
	}
}
