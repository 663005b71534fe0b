package sidecar_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/sidecar"
)

// dind answers a Daemon's effects from its own fields. Its times are whole seconds since the command's start.
type dind struct {
	situation policy.Situation
	// upAt is when the command first answers.
	upAt      int
	inspected event.DaemonInspected
	// empty has the periods in which each tree has no process.
	empty []emptyPeriod
	// listingTakes is the time from a listing's start, when it looks, to its result.
	listingTakes time.Duration
	failure      string

	pings    int
	removals []string
	log      []string
}

type emptyPeriod struct {
	path        string
	inode       uint64
	from, until int
}

const forever = 1 << 30

func newDind() *dind {
	return &dind{
		situation: policy.Situation{Role: record.Sidecar, Effective: policy.Choices{KindCleanup: setting.KindNow}},
		inspected: event.DaemonInspected{Known: true, MakesCgroups: true},
	}
}

func (d *dind) run(span time.Duration) {
	start := time.Unix(1e9, 0)
	out := &effect.Queue{}
	machine := sidecar.NewDaemon(sidecar.DaemonConfig{
		Situation: func() policy.Situation { return d.situation },
		Out:       out,
		Incidents: report.NewCollector(report.Config{Container: "dind", Out: out}),
	})
	machine.Handle(start, event.CommandStarted{})
	for machine.Deadline().Due(start.Add(span)) {
		now := machine.Deadline().Time()
		machine.Step(now)
		for effects := out.Flush(); len(effects) > 0; effects = append(effects[1:], out.Flush()...) {
			result := d.answer(int(now.Sub(start).Seconds()), effects[0])
			if _, listed := result.(event.CgroupsListed); listed {
				now = now.Add(d.listingTakes)
			}
			machine.Handle(now, result)
			machine.Step(now)
		}
	}
}

func (d *dind) answer(second int, e effect.Effect) event.Event {
	switch e := e.(type) {
	case effect.PingDaemon:
		d.pings++
		return event.DaemonPinged{Up: second >= d.upAt}
	case effect.InspectDaemon:
		return d.inspected
	case effect.ListCgroups:
		var listed event.CgroupsListed
		for _, p := range d.empty {
			if p.from <= second && second < p.until {
				listed.Empty = append(listed.Empty, event.CgroupTree{Path: p.path, Inode: p.inode})
			}
		}
		return listed
	case effect.RemoveCgroups:
		return d.remove(second, e.Trees)
	case effect.Log:
		d.log = append(d.log, e.Message)
	default:
	}
	return event.Tick{}
}

func (d *dind) remove(second int, trees []event.CgroupTree) event.CgroupsRemoved {
	if d.failure != "" {
		return event.CgroupsRemoved{Failure: d.failure}
	}
	for _, tree := range trees {
		d.removals = append(d.removals, fmt.Sprintf("%s at %d", tree.Path, second))
		d.empty = slices.DeleteFunc(d.empty, func(p emptyPeriod) bool { return p.path == tree.Path })
	}
	return event.CgroupsRemoved{Trees: len(trees), Cgroups: 10 * len(trees)}
}

func agentWith(r record.Record) []record.Peer {
	return []record.Peer{{Role: record.Agent, ID: "agent", Alive: true, Readable: true, Record: r}}
}

func TestWhichTreesAreRemoved(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name  string
		empty []emptyPeriod
		want  []string
	}{
		{"dead before the start", []emptyPeriod{{"a", 1, 0, forever}}, []string{"a at 60"}},
		{"dead since just after a listing", []emptyPeriod{{"a", 1, 1, forever}}, []string{"a at 80"}},
		{"each in its time", []emptyPeriod{{"a", 1, 0, forever}, {"b", 2, 20, forever}}, []string{"a at 60", "b at 80"}},
		{"a container that starts", []emptyPeriod{{"a", 1, 0, 1}}, nil},
		{"one that takes almost a minute to start", []emptyPeriod{{"a", 1, 0, 59}}, nil},
		{"empty twice, with a process in between", []emptyPeriod{{"a", 1, 0, 30}, {"a", 1, 50, 110}}, nil},
		{"started again between two listings", []emptyPeriod{{"a", 1, 0, 50}, {"a", 2, 50, 110}}, nil},
	} {
		d := newDind()
		d.empty = row.empty
		d.run(10 * time.Minute)
		if !slices.Equal(d.removals, row.want) {
			t.Errorf("%s: removed %q, want %q", row.name, d.removals, row.want)
		}
	}
}

func TestWhoRemovesTrees(t *testing.T) {
	t.Parallel()
	agentIsOff := agentWith(record.Record{KindCleanup: setting.KindOff})
	for _, row := range []struct {
		name    string
		change  func(*dind)
		removes bool
	}{
		{"the default", func(*dind) {}, true},
		{"off", func(d *dind) { d.situation.Explicit.KindCleanup = setting.KindOff }, false},
		{"off in the agent's container", func(d *dind) { d.situation.Peers = agentIsOff }, false},
		{"off there, but on here", func(d *dind) {
			d.situation.Peers = agentIsOff
			d.situation.Explicit.KindCleanup = setting.KindAfterHooks
		}, true},
		{"a daemon that starts long after the agent has connected", func(d *dind) {
			d.situation.Peers = agentWith(record.Record{Link: record.Connected})
			d.upAt = 300
		}, true},
		{"a launcher that a build has started", func(d *dind) { d.situation.NotEntrypoint = true }, false},
		{"a command that is no daemon", func(d *dind) { d.upAt = forever }, false},
		{"a daemon that makes no cgroups", func(d *dind) { d.inspected.MakesCgroups = false }, false},
		{"a daemon that does not describe itself", func(d *dind) { d.inspected.Known = false }, false},
	} {
		d := newDind()
		d.empty = []emptyPeriod{{"a", 1, 0, forever}}
		row.change(d)
		d.run(10 * time.Minute)
		if removes := len(d.removals) > 0; removes != row.removes {
			t.Errorf("%s: removed %q", row.name, d.removals)
		}
	}
}

func TestASlowListingDoesNotShortenTheMinute(t *testing.T) {
	t.Parallel()
	d := newDind()
	d.listingTakes = 45 * time.Second
	d.empty = []emptyPeriod{{"a", 1, 0, 100}}
	d.run(10 * time.Minute)
	if len(d.removals) > 0 {
		t.Errorf("removed %q, although the second listing began only 20 s after the first had ended", d.removals)
	}
}

func TestWhatADaemonsSidecarLogs(t *testing.T) {
	t.Parallel()
	dead := []emptyPeriod{{"a", 1, 0, forever}, {"b", 2, 0, forever}}
	for _, row := range []struct {
		name    string
		mtu     event.MTU
		empty   []emptyPeriod
		failure string
		want    []string
	}{
		{name: "the same MTU", mtu: event.MTU{Bridge: 1450, Pod: 1450}},
		{name: "a smaller MTU", mtu: event.MTU{Bridge: 1500, Pod: 9001}},
		{name: "no default route", mtu: event.MTU{Bridge: 1500}},
		{name: "a larger MTU", mtu: event.MTU{Bridge: 1500, Pod: 1450}, want: []string{
			"MTUMismatch: the Docker daemon's bridge has an MTU of 1500, and the pod's network only 1450, " +
				"so downloads in its containers may hang; dockerd needs --mtu=1450",
		}},
		{name: "a removal", empty: dead, want: []string{
			"removed 20 cgroups of 2 containers that dead Docker daemons had left on the node",
		}},
		{name: "a removal that always fails", empty: dead, failure: "busy", want: []string{
			"cannot remove a cgroup that a dead Docker daemon has left on the node: busy",
		}},
	} {
		d := newDind()
		d.inspected.MTU = row.mtu
		d.empty = slices.Clone(row.empty)
		d.failure = row.failure
		d.run(10 * time.Minute)
		if !slices.Equal(d.log, row.want) {
			t.Errorf("%s: logged %q, want %q", row.name, d.log, row.want)
		}
	}
}

func TestACommandThatIsNoDaemonIsRarelyPinged(t *testing.T) {
	t.Parallel()
	d := newDind()
	d.upAt = forever
	d.situation.Peers = agentWith(record.Record{Link: record.Connected})
	d.run(time.Hour)
	if d.pings > 240 {
		t.Errorf("%d pings in an hour", d.pings)
	}
}
