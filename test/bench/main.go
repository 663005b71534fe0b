// Command bench prints each of the launcher's figures beside its baseline, from
// the same run. docs/reference/performance.md has the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

var (
	rounds = flag.Int("rounds", 21, "rounds for each timing")
	jdks   = flag.String("jdks", "", "the directories of the JDKs to run under a CPU limit, comma-separated")
	only   = flag.String("only", "", "run the groups that match this pattern")
)

func main() {
	flag.Parse()
	os.Exit(rig.Main(false, func() int {
		if !rig.Sandboxed() {
			if rig.AgentJar() != "" {
				check(rig.BuildRemoting())
			}
			check(rig.RunAgain())
			return 0
		}
		check(rig.SetUpSandbox())
		dir, err := os.MkdirTemp("", "bench-")
		check(err)
		defer os.RemoveAll(dir)
		_, err = standin.NewDNS()
		check(err)
		b := bench{dir: dir, env: rig.Env(dir)}
		row("figure", "baseline", "launcher", "ratio", "target")
		b.launcherAlone()
		if rig.AgentJar() == "" {
			fmt.Println("The figures for the real agent are skipped, because AGENT_JAR names no agent.jar.")
		} else {
			b.realAgent()
		}
		return 0
	}))
}

// check stops the benchmark: a figure from a run that went wrong is worth nothing.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wanted(group string) bool {
	return regexp.MustCompile(*only).MatchString(group)
}

func row(figure, baseline, launcher, ratio, target string) {
	fmt.Printf("%-54s %22s %22s %6s  %s\n", figure, baseline, launcher, ratio, target)
}

type bench struct {
	dir        string
	env        []string
	controller rig.Controller
}

func (b bench) command(env []string, args ...string) *exec.Cmd {
	cmd := rig.Container(slices.Concat(b.env, env), append([]string{"-announce=true"}, args...)...)
	cmd.Dir = b.dir
	return cmd
}

// start runs a program as PID 1. The time is that of its exec, after the container has been set up.
func (b bench) start(env []string, args ...string) (*rig.Process, time.Time) {
	p, err := rig.Start(b.command(env, args...))
	check(err)
	return p, stamp(p, "exec")
}

// stamp waits for a line such as "exec at 1234", in which a process has given its own time.
func stamp(p *rig.Process, what string) time.Time {
	pattern := what + ` at (\d+)\n`
	check(p.Await(pattern))
	since, err := time.ParseDuration(regexp.MustCompile(pattern).FindStringSubmatch(p.Log())[1] + "ns")
	check(err)
	return time.Unix(0, 0).Add(since)
}

func (b bench) do(action string) string {
	output, err := b.controller.Do(action)
	check(err)
	return output
}

type samples []time.Duration

// String gives the median and the quartiles.
func (s samples) String() string {
	sorted := slices.Sorted(slices.Values(s))
	ms := func(quarter int) string {
		value := sorted[len(s)*quarter/4].Seconds() * 1000
		if value >= 100 {
			return fmt.Sprintf("%.0f", value)
		}
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%s ms (%s-%s)", ms(2), ms(1), ms(3))
}

// compare gives the median of the rounds' own ratios, which cancels a machine's slow and fast spells.
func compare(figure string, baseline, launcher samples, target string) {
	var ratios []float64
	for round := range baseline {
		ratios = append(ratios, float64(launcher[round])/float64(baseline[round]))
	}
	slices.Sort(ratios)
	row(figure, baseline.String(), launcher.String(), fmt.Sprintf("%.2f", ratios[len(ratios)/2]), target)
}

// interleave takes turns, starting each round with another variant, after one round to warm up.
func interleave(rounds int, variants ...func() time.Duration) []samples {
	all := make([]samples, len(variants))
	for round := -1; round < rounds; round++ {
		for turn := range variants {
			i := (turn + round + 1) % len(variants)
			if took := variants[i](); round >= 0 {
				all[i] = append(all[i], took)
			}
		}
	}
	return all
}

func words(s string) []string {
	return strings.Fields(s)
}
