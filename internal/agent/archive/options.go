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

// availableMemory is the container's limit, or else the node's memory.
func availableMemory() float64 {
	if limit := cgroup.ReadMemory().Limit; limit > 0 {
		return float64(limit)
	}
	var node unix.Sysinfo_t
	_ = unix.Sysinfo(&node) // it cannot fail
	return float64(node.Totalram) * float64(node.Unit)
}
