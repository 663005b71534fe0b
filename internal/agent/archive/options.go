package archive

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/cgroup"
)

// From a little below 32 GiB of heap, the JVM cannot compress its pointers, as those in the archive are.
const largeHeap = 31 << 30

// compilerOptions keeps the JIT compilers from the code that only the start runs.
// They would take half of the CPU time before a build's first step.
// cpuLimit is in cores, and 0 if there is none.
func compilerOptions(java spec.Java, cpuLimit float64) []string {
	mayHaveOwnTuning := java.HasOption("-XX:Tier", "-XX:-TieredCompilation", "-XX:Compile", "-Xint", "-Xcomp",
		"@", "-XX:VMOptionsFile", "-XX:Flags")
	if java.Release() < 17 || !java.IsHotSpot() || mayHaveOwnTuning {
		return nil
	}
	options := []string{
		// C2 waits for 10 times as many calls as usual. With more, a long build's transfers lose what the start has gained.
		"-XX:Tier4InvocationThreshold=50000",
		"-XX:Tier4MinInvocationThreshold=6000",
		// It waits for 50 times as many turns of a loop, which still pass in milliseconds.
		"-XX:Tier4CompileThreshold=750000",
		"-XX:Tier4BackEdgeThreshold=2000000",
		"-XX:CompileCommand=quiet",
	}
	// With a second core, C1 works beside the agent and costs it no time. Otherwise it waits for 3 times as many calls.
	if cpuLimit > 0 && cpuLimit <= 1 {
		options = append(options,
			"-XX:Tier3InvocationThreshold=600", "-XX:Tier3MinInvocationThreshold=300", "-XX:Tier3CompileThreshold=6000")
	}
	// Only C2 uses the processor's instructions for AES and SHA, which each byte of the channel and of a jar needs.
	// It does so in these callers. They are small, so it compiles them almost at once.
	for _, method := range []string{
		"com.sun.crypto.provider.AESCrypt::encryptBlock",
		"com.sun.crypto.provider.CounterMode::crypt",
		"com.sun.crypto.provider.GHASH::update",
		"com.sun.crypto.provider.GHASH::processBlocksDirect",
		"sun.security.provider.SHA2::implCompress",
	} {
		options = append(options, "-XX:CompileCommand=CompileThresholdScaling,"+method+",0.001")
	}
	return options
}

// ruledOut says why the JVM would reject the archive, or complain of it.
// It would then start without even its default one.
func ruledOut(java spec.Java, memory func() float64) string {
	switch {
	case java.HasOption("-Xshare", "-XX:SharedArchiveFile", "-XX:ArchiveClassesAtExit", "-XX:+AutoCreateSharedArchive",
		"-XX:AOT", "-XX:+UseZGC", "-XX:-UseCompressed", "-XX:+UseCompactObjectHeaders", "-XX:ObjectAlignmentInBytes",
		"-XX:-CompactStrings", "-Xbootclasspath", "@", "-XX:VMOptionsFile",
		"--patch-module", "--upgrade-module-path", "--limit-modules", "-Djava.system.class.loader"):
		return "Java's options choose or rule out an archive themselves"
	case java.Release() > 21 &&
		java.HasOption("--add-", "--enable-native-access", "--module-path", "-p", "-javaagent", "-Dcom.sun.management"):
		return "this Java cannot use it with options that change its modules"
	case java.ClassPath != "" && java.ClassPath != java.Jar.Value:
		return "the class path has more than the jar"
	case maxHeap(java, memory) >= largeHeap:
		return "the heap is too large for it"
	}
	return ""
}

// maxHeap returns the size that the options ask for. Left to itself, the JVM stays below largeHeap.
func maxHeap(java spec.Java, memory func() float64) float64 {
	// The last occurrence of each option counts.
	values := map[string]float64{}
	for _, option := range java.Effective {
		option = strings.NewReplacer("-Xmx", "-XX:MaxHeapSize=", "-Xms", "-XX:InitialHeapSize=").Replace(option)
		if name, value, found := strings.Cut(strings.TrimPrefix(option, "-XX:"), "="); found {
			values[name] = parseSize(value)
		}
	}
	if size := values["MaxHeapSize"]; size > 0 {
		return size
	}
	percent := values["MaxRAMPercentage"]
	if fraction := values["MaxRAMFraction"]; fraction > 0 {
		percent = cmp.Or(percent, 100/fraction)
	}
	// Any of these options lets the heap grow past the limit of compressed pointers.
	var byMemory float64
	if cmp.Or(percent, values["MaxRAM"], values["InitialRAMPercentage"], values["MinRAMPercentage"]) > 0 {
		const defaultPercent = 25
		percent = max(cmp.Or(percent, defaultPercent), values["InitialRAMPercentage"])
		byMemory = percent / 100 * cmp.Or(values["MaxRAM"], memory())
	}
	return max(values["InitialHeapSize"], values["MinHeapSize"], byMemory)
}

func parseSize(size string) float64 {
	number := strings.TrimRight(size, "kKmMgGtT")
	value, _ := strconv.ParseFloat(number, 64) // the JVM reports a bad one
	return value * math.Pow(1024, float64(strings.IndexAny("kmgt", strings.ToLower(size[len(number):]))+1))
}

func cpuLimit() float64 {
	if cpu := cgroup.Read().CPU; cpu != nil {
		return cpu.Limit
	}
	return 0
}

// availableMemory is the container's limit, or else the node's memory.
func availableMemory() float64 {
	if limit := cgroup.ReadMemory().Limit; limit > 0 {
		return float64(limit)
	}
	var node unix.Sysinfo_t
	_ = unix.Sysinfo(&node) // it cannot fail
	return float64(node.Totalram) * float64(node.Unit)
}
