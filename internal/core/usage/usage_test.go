package usage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
)

const mebibyte = 1 << 20

// container answers a machine's effects from its own fields.
type container struct {
	machine *usage.Machine
	out     *effect.Queue
	now     time.Time

	sample    event.Sampled
	processes []record.Process
	samples   int
	log       []string
}

func newContainer() *container {
	c := &container{out: &effect.Queue{}, now: time.Unix(1e9, 0)}
	c.machine = usage.New(c.now, c.out, report.NewCollector(report.Config{Container: "maven", Out: c.out}))
	c.sample = event.Sampled{MemoryLimit: 2048 * mebibyte, OOMKills: new(int64(3)), RefusedForks: new(int64(0))}
	c.use(100, 0)
	return c
}

// use sets the memory of the processes and the active file cache, in MiB.
func (c *container) use(processes, cache int64) {
	c.sample.Memory = &event.Memory{WorkingSet: (processes + cache) * mebibyte, WithoutCache: processes * mebibyte}
	c.processes = []record.Process{{Name: "java (GradleWorkerMain)", Memory: processes * mebibyte * 9 / 10}}
}

func (c *container) run(span time.Duration) {
	until := c.now.Add(span)
	for c.machine.Deadline().Due(until) {
		c.now = c.machine.Deadline().Time()
		c.machine.Step(c.now)
		for effects := c.out.Flush(); len(effects) > 0; effects = append(effects[1:], c.out.Flush()...) {
			switch e := effects[0].(type) {
			case effect.Sample:
				c.samples++
				c.machine.OnSampled(c.now, c.sample)
			case effect.ListProcesses:
				c.machine.OnProcessesListed(c.now, event.ProcessesListed{Largest: c.processes})
			case effect.Log:
				c.log = append(c.log, e.Message)
			}
		}
	}
	c.now = until
}

func (c *container) expectLog(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(c.log, want) {
		t.Fatalf("the log has\n%s\nand not\n%s", strings.Join(c.log, "\n"), strings.Join(want, "\n"))
	}
	c.log = nil
}

func TestAProcessThatGrowsIsNamed(t *testing.T) {
	t.Parallel()
	c := newContainer()
	c.run(time.Minute)
	c.expectLog(t) // the three kills were before this launcher's time

	c.use(1970, 0)
	c.run(time.Minute)
	c.expectLog(t, "MemoryNearLimit: container maven is at 96% of its 2Gi; the largest process is java (GradleWorkerMain), 1.7Gi")

	c.use(100, 0)
	c.sample.OOMKills = new(int64(4))
	c.run(time.Minute)
	c.expectLog(t, "OOMKill: the kernel has killed a process for lack of memory (OOM) in container maven, whose limit is 2Gi; "+
		"the largest process was java (GradleWorkerMain), 1.7Gi")

	// Nothing was seen of the next victim, and the first one is not blamed again.
	c.sample.OOMKills = new(int64(5))
	c.run(time.Minute)
	c.expectLog(t, "OOMKill: the kernel has killed a process for lack of memory (OOM) in container maven, whose limit is 2Gi")
}

func TestFileCacheIsInThePeakAndIsNoIncident(t *testing.T) {
	t.Parallel()
	c := newContainer()
	c.use(100, 1900)
	c.run(time.Minute)
	c.expectLog(t)
	var r record.Record
	c.machine.Describe(&r)
	if r.Usage.MemoryPeak != 2000*mebibyte {
		t.Errorf("the peak is %d", r.Usage.MemoryPeak)
	}
}

func TestSamplesAreMoreFrequentNearTheLimit(t *testing.T) {
	t.Parallel()
	for used, want := range map[int64]int{1600: 11, 1700: 41} {
		c := newContainer()
		c.use(used, 0)
		c.run(10 * time.Second)
		if c.samples != want {
			t.Errorf("%d samples at %d MiB, not %d", c.samples, used, want)
		}
	}
}

func TestMemoryThatSwingsDoesNotFloodTheLog(t *testing.T) {
	t.Parallel()
	c := newContainer()
	for range 30 {
		c.use(1970, 0)
		c.run(time.Second)
		c.use(1000, 0)
		c.run(time.Second)
	}
	if len(c.log) < 1 || len(c.log) > 7 {
		t.Errorf("a minute has %d lines", len(c.log))
	}
}

func TestUnknownFiguresAreLeftOut(t *testing.T) {
	t.Parallel()
	c := newContainer()
	c.sample = event.Sampled{}
	c.run(time.Minute)
	var r record.Record
	c.machine.Describe(&r)
	c.expectLog(t)
	if containers := report.Of([]record.Record{r}).Containers; len(containers) > 0 || c.machine.OOMKills() != nil {
		t.Errorf("invented: %+v", containers)
	}
}

func TestAVolumeIsFullBelowBothLimits(t *testing.T) {
	t.Parallel()
	for volume, want := range map[event.Volume]bool{
		{Size: 1 << 40, Free: 200 * mebibyte}:          false,
		{Size: 1 << 40, Free: 99 * mebibyte}:           true,
		{Size: 500 * mebibyte, Free: 50 * mebibyte}:    false,
		{Size: 500 * mebibyte, Free: 4 * mebibyte}:     true,
		{Size: 1 << 40, Free: 1 << 39, NoInodes: true}: true,
	} {
		c := newContainer()
		c.sample.Volume = &volume
		c.run(time.Minute)
		if len(c.log) > 1 || (len(c.log) == 1) != want {
			t.Errorf("%+v: %q", volume, c.log)
		}
	}
}

func TestWhoCanWriteInTheWorkspace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		user  usage.User
		umask int
		want  bool
	}{
		{usage.User{UID: 1000}, 0o77, true},
		{usage.User{UID: 0, WritesAnywhere: true}, 0o22, true},
		{usage.User{UID: 0}, 0o22, false},
		{usage.User{UID: 1001, Groups: []int{1000}}, 0o22, false},
		{usage.User{UID: 1001, Groups: []int{1000}}, 0o02, true},
		{usage.User{UID: 1001}, 0o02, false},
		{usage.User{UID: 1001}, 0, true},
	} {
		if got := c.user.CanWrite(record.Workspace{UID: 1000, GID: 1000, Umask: c.umask}); got != c.want {
			t.Errorf("%+v with umask %o: %t", c.user, c.umask, got)
		}
	}
}

func TestWhatAnOOMKillIsBlamedOn(t *testing.T) {
	t.Parallel()
	const killed = "OOMKill: the kernel has killed a process for lack of memory (OOM) in container maven, "
	for _, row := range []struct {
		name       string
		nestedOOMs int64
		peak       *int64
		want       string
	}{
		{"its own limit", 0, new(int64(2048 * mebibyte)), "whose limit is 2Gi"},
		{"the same limit of its pod", 0, new(int64(2046 * mebibyte)), "whose limit is 2Gi"},
		{"a kernel without a peak", 0, nil, "whose limit is 2Gi"},
		{"the node", 0, new(int64(900 * mebibyte)), "which is below its own limit, so the pod or the node has run short"},
		{"a nested container", 1, new(int64(2048 * mebibyte)), "where a nested container has reached its limit"},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newContainer()
			c.sample.NestedOOMs = new(int64(7))
			c.run(time.Minute)

			// The kernel counts the shortage and the kill at different moments.
			c.sample.NestedOOMs = new(7 + row.nestedOOMs)
			c.sample.MemoryPeak = row.peak
			c.run(time.Minute)
			c.sample.OOMKills = new(int64(4))
			c.run(time.Minute)
			c.expectLog(t, killed+row.want)
		})
	}
}
