package cgroup

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
)

func TestBothVersionsGiveTheSameFigures(t *testing.T) {
	t.Parallel()
	limited := event.Sampled{
		MemoryLimit:  1000,
		Memory:       &event.Memory{WorkingSet: 700, WithoutCache: 450},
		CPU:          &event.CPU{Time: 2 * time.Second, Limit: 0.5, Periods: 20, Throttled: 17},
		OOMKills:     new(int64(2)),
		RefusedForks: new(int64(7)),
	}
	for _, c := range []struct {
		name    string
		unified bool
		files   map[string]string
		want    event.Sampled
	}{
		{"v1", false, map[string]string{
			"memory.limit_in_bytes": "1000\n",
			"memory.usage_in_bytes": "900\n",
			"memory.stat":           "rss 1\ntotal_rss_huge 9\ntotal_rss 400\ntotal_shmem 50\ntotal_inactive_file 200\n",
			"memory.oom_control":    "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n",
			"cpu.stat":              "nr_periods 20\nnr_throttled 17\n",
			"cpu.cfs_quota_us":      "50000\n",
			"cpu.cfs_period_us":     "100000\n",
			"cpuacct.usage":         "2000000000\n",
			"pids.events":           "max 7\n",
		}, limited},
		{"v2", true, map[string]string{
			"memory.max":     "1000\n",
			"memory.current": "900\n",
			"memory.stat":    "anon 400\nshmem 50\nanon_thp 9\ninactive_anon 9\ninactive_file 200\n",
			"memory.events":  "oom 5\noom_kill 2\noom_group_kill 1\n",
			"cpu.stat":       "usage_usec 2000000\nnr_periods 20\nnr_throttled 17\n",
			"cpu.max":        "50000 100000\n",
			"pids.events":    "max 7\n",
		}, limited},
		{"v1 without limits", false, map[string]string{
			"memory.limit_in_bytes": "9223372036854771712\n",
			"cpu.cfs_quota_us":      "-1\n",
			"cpu.cfs_period_us":     "100000\n",
			"cpuacct.usage":         "5\n",
		}, event.Sampled{CPU: &event.CPU{Time: 5}}},
		{"v2 without limits", true, map[string]string{
			"memory.max": "max\n",
			"cpu.max":    "max 100000\n",
			"cpu.stat":   "usage_usec 5\n",
		}, event.Sampled{CPU: &event.CPU{Time: 5 * time.Microsecond}}},
		{"v2 after OOMs at two levels", true, map[string]string{
			"memory.events":       "oom 5\noom_kill 5\n",
			"memory.events.local": "oom 2\noom_kill 0\n",
			"memory.peak":         "990\n",
		}, event.Sampled{OOMKills: new(int64(5)), NestedOOMs: new(int64(3)), MemoryPeak: new(int64(990))}},
		{"no files", true, nil, event.Sampled{}},
	} {
		dir := t.TempDir()
		for name, content := range c.files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		find := func(string) (place, bool) { return place{dir: dir, unified: c.unified}, true }
		if got := openFiles(find).sample(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: %+v, with %+v and %+v", c.name, got, got.Memory, got.CPU)
		}
	}
}
