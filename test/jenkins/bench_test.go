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
	javaOptions = flag.String("java-options", "", "sets of JVM options for BenchmarkTuning, with semicolons between")
)

// BenchmarkFirstStep times pods from their creation to their first finished step.
func BenchmarkFirstStep(b *testing.B) {
	if !cluster.OnNode() {
		b.Skip("the jar cache is a directory of the test cluster's node")
	}
	cache := withCache(newCache(b))
	plain := newContender(b, "stock", stock)
	injected := newContender(b, "injected", chart)
	all := []contender{
		plain,
		injected,
		newContender(b, "with jarCache", chart, cache),
		newContender(b, "with jarCache and an image volume", chart, cache, "--set=injection.delivery=image-volume"),
	}
	stash := []figure{stashTime}
	log := []figure{logTime}
	for _, series := range []struct {
		name string
		workload
		contenders []contender
	}{
		{"TCP", workload{cpu: "512m"}, all},
		{"WebSocket", workload{cpu: "512m", webSocket: true}, all},
		{"NoLimit", workload{}, all},
		// All injected pods have the same JVM options, so one stands for them here.
		{"Stash", workload{cpu: "512m", then: stash}, []contender{plain, injected}},
		{"Log", workload{cpu: "512m", then: log}, []contender{plain, injected}},
		{"StashAtFullSpeed", workload{then: stash}, []contender{plain, injected}},
		{"LogAtFullSpeed", workload{then: log}, []contender{plain, injected}},
		{"LongBuild", longBuild(), []contender{plain, injected}},
	} {
		b.Run(series.name, func(b *testing.B) { compare(b, series.workload, series.contenders...) })
	}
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
	compare(b, longBuild(), all...)
}

// longBuild shows whether the compilers' tuning takes back later what it has gained at the start.
func longBuild() workload {
	return workload{cpu: "512m", then: slices.Repeat([]figure{stashTime, logTime}, 4)}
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
