//go:build jenkins

package jenkins

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/test/cluster"
)

var (
	rounds      = flag.Int("rounds", 7, "rounds of each benchmark, after one to warm up")
	transfers   = flag.Int("transfers", 1, "how often a benchmark's build stashes 60 MiB and logs 100 MB, if it does")
	javaOptions = flag.String("java-options", "", "sets of JVM options for BenchmarkTuning, with semicolons between")
)

// BenchmarkFirstStep times pods from their creation to their first finished step.
func BenchmarkFirstStep(b *testing.B) {
	if !cluster.OnNode() {
		b.Skip("the jar cache is a directory of the test cluster's node")
	}
	cache := withCache(newCache(b))
	injected := newContender(b, "injected", chart)
	all := []contender{
		newContender(b, "stock", stock),
		injected,
		newContender(b, "with jarCache", chart, cache),
		newContender(b, "with jarCache and an image volume", chart, cache, "--set=injection.delivery=image-volume"),
	}
	b.Run("TCP", func(b *testing.B) { compare(b, workload{cpu: "512m", transfers: *transfers}, all...) })
	b.Run("NoLimit", func(b *testing.B) { compare(b, workload{transfers: *transfers}, all...) })
	b.Run("WebSocket", func(b *testing.B) { compare(b, workload{cpu: "512m", webSocket: true}, all...) })
	b.Run("UselessCache", func(b *testing.B) {
		compare(b, workload{cpu: "512m"}, injected,
			newContender(b, "with 256 MiB of other jars", chart, withCache(newFullCache(b))),
			newContender(b, "with a million planted files", chart, withCache(newHostileCache(b))))
	})
}

// BenchmarkTuning compares sets of JVM options, in pods without the launcher.
func BenchmarkTuning(b *testing.B) {
	if *javaOptions == "" {
		b.Skip("-java-options names no options")
	}
	all := []contender{newContender(b, "stock", stock)}
	for options := range strings.SplitSeq(*javaOptions, ";") {
		all = append(all, contender{name: options, world: all[0].world, javaOptions: options})
	}
	compare(b, workload{cpu: "512m", transfers: *transfers}, all...)
}

// compare runs the contenders in turns, and prints each one's medians beside the first one's.
// A ratio is the median of the rounds' own ratios, which cancels a machine's slow and fast spells.
func compare(b *testing.B, load workload, contenders ...contender) {
	b.Helper()
	runs := make([][]figures, len(contenders))
	for round := range *rounds + 1 {
		for turn := range contenders {
			i := (turn + round) % len(contenders)
			measured, err := contenders[i].measure(load)
			if err != nil {
				b.Fatalf("%s: %v", contenders[i].name, err)
			}
			fmt.Printf("round %d, %s: %.2f s\n", round, contenders[i].name, measured[firstStep])
			if round > 0 {
				runs[i] = append(runs[i], measured)
			}
		}
	}
	for i, c := range contenders {
		fmt.Printf("%s, %s:\n", b.Name(), c.name)
		for _, name := range load.figureNames() {
			var values, ratios []float64
			for round, run := range runs[i] {
				values = append(values, run[name])
				ratios = append(ratios, run[name]/runs[0][round][name])
			}
			fmt.Printf("  %-28s %6.2f   ratio %.2f (%.2f to %.2f)\n",
				name, median(values), median(ratios), slices.Min(ratios), slices.Max(ratios))
		}
	}
	b.ReportMetric(0, "ns/op")
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
