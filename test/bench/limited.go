package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

// limited has the figures under the official Helm chart's CPU limit, for each JDK of the flag.
func (b bench) limited() {
	if *jdks == "" {
		fmt.Println("The figures under a CPU limit are skipped, because -jdks names no JDK.")
		return
	}
	cgroup := limitCPU()
	defer os.Remove(cgroup)
	for i, home := range strings.Split(*jdks, ",") {
		version, err := os.ReadFile(home + "/release")
		check(err)
		_, name, _ := strings.Cut(string(version), `JAVA_VERSION="`)
		linked := fmt.Sprint(b.dir, "/java-", i)
		check(rig.LinkJava(home, linked))
		b.limitedJava("Java "+name[:2], linked+"/bin/java", "-cgroup="+cgroup)
	}
}

func (b bench) limitedJava(name, java, limit string) {
	b.env = append(slices.Clip(b.env), "JENKINS_JAVA_BIN="+java+" "+rig.Java()[1])
	warmed := b.warm()
	stock := func(jvm, agent string) []string {
		return slices.Concat([]string{limit, java}, words(jvm), b.java(words(agent)...)[1:])
	}
	for _, mode := range [][2]string{{"TCP", ""}, {"WebSocket", "-webSocket"}} {
		ours := words(limit + " jnlp-launcher " + mode[1])
		var starts [2]samples
		run := func(side int, env, args []string) func() time.Duration {
			return func() time.Duration {
				start, transfer := b.transfer(env, args...)
				starts[side] = append(starts[side], start)
				return transfer
			}
		}
		transfers := interleave(max(*rounds/2, 1), run(0, nil, stock("", mode[1])), run(1, warmed, ours))
		compare(name+", "+mode[0]+": launch to Connected at 512m", starts[0][1:], starts[1][1:], "0.60")
		compare(name+", "+mode[0]+": then 60 MiB through the channel", transfers[0], transfers[1], "1.05")
	}
	cold := interleave(max(*rounds/2, 1), b.until(connected, nil, stock("", "")...), b.until(connected, nil, limit, "jnlp-launcher"))
	compare(name+": launch with no archive", cold[0], cold[1], "0.85")
	for _, options := range []string{"--add-opens=java.base/java.lang=ALL-UNNAMED", "-Xmx40g"} {
		all := interleave(max(*rounds/2, 1), b.until(connected, nil, stock(options, "")...), b.until(connected, append(slices.Clip(warmed), "JAVA_OPTS="+options), limit, "jnlp-launcher"))
		compare(name+": launch with "+strings.Split(options, "=")[0], all[0], all[1], "1.00")
	}
}

// limitCPU makes a cgroup with a limit of 512m, which takes root.
func limitCPU() string {
	name := filepath.Base(rig.Bin(""))
	dir, file, limit := "/sys/fs/cgroup/"+name, "cpu.max", "51200 100000"
	if _, err := os.Stat("/sys/fs/cgroup/cpu"); err == nil {
		dir, file, limit = "/sys/fs/cgroup/cpu/"+name, "cpu.cfs_quota_us", "51200"
	}
	check(errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, file), []byte(limit), 0)))
	return dir
}
