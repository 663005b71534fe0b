package faults

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

func TestFleetThroughAnOutage(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	p.check(p.controller.Set("name", "*"))
	p.check(p.controller.Set("status", "503"))
	fleet := make([]*rig.Process, size(10, 500))
	for i := range fleet {
		// The stand-in for the agent pauses as long as the real one, so that its start despite preflight counts as it would.
		fleet[i] = p.start(fmt.Sprint("JENKINS_AGENT_NAME=agent-", i), fmt.Sprint("JENKINS_AGENT_WORKDIR=", p.dir, "/", i), "STANDIN_PAUSE=10s")
	}
	for _, launcher := range fleet {
		p.check(launcher.Await("although the checks still fail(?s:.*)Could not locate")) // which is after 10 s
	}

	// A rate needs a span of time.
	const slice = 250 * time.Millisecond
	began, before := time.Now(), len(p.controller.Requests())
	busiest, seen := 0.0, before
	for range size(15, 30) * int(time.Second/slice) {
		from := time.Now()
		time.Sleep(slice)
		requests := p.controller.Requests()
		busiest, seen = max(busiest, float64(strings.Count(requests[seen:], "\n"))/time.Since(from).Seconds()), len(requests)
	}
	requests, seconds := p.controller.Requests()[before:], time.Since(began).Seconds()
	each, most := map[string]int{}, 0
	for _, name := range regexp.MustCompile(`name=\S+`).FindAllString(requests, -1) {
		each[name]++
		most = max(most, each[name])
	}
	mean := float64(strings.Count(requests, "\n")) / seconds
	t.Logf("measured: %d launchers; requests a second: %.2f each on average, %.2f at most; the busiest %s had %.1f times the mean",
		len(fleet), mean/float64(len(fleet)), float64(most)/seconds, slice, busiest/mean)
	if len(each) != len(fleet) || float64(most) >= seconds {
		t.Errorf("%d launchers asked, and one of them %d times in %.0f s", len(each), most, seconds)
	}
	// Launchers in step would put a whole round, six times the mean, into one slice.
	if len(fleet) >= 500 && busiest > 3*mean {
		t.Errorf("the requests come in bursts of %.0f a second, against a mean of %.0f", busiest, mean)
	}

	p.awaitEvents(len(fleet))

	p.check(p.controller.Set("status", "200"))
	p.awaitAgents(len(fleet))
	p.do("terminate")
	for _, launcher := range fleet {
		p.check(launcher.Exits(0))
	}
	if requests := strings.Count(p.api.Requests(), "\n"); requests != len(fleet) {
		t.Errorf("%d launchers have made %d requests of the API server", len(fleet), requests)
	}
}

// The time that this logs can be compared with that of another release, by naming its binary in BINARY.
func TestFleetConnectsAfterAnOutage(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	p.check(p.controller.Set("name", "*"))
	p.check(p.controller.Set("status", "503"))
	fleet := make([]*rig.Process, size(5, 500))
	for i := range fleet {
		fleet[i] = p.start(fmt.Sprint("JENKINS_AGENT_NAME=agent-", i), fmt.Sprint("JENKINS_AGENT_WORKDIR=", p.dir, "/", i), "STANDIN_PAUSE=10s")
	}
	for _, launcher := range fleet {
		p.check(launcher.Await("Could not locate"))
	}
	p.check(p.controller.Set("status", "200"))
	began := time.Now()
	for _, launcher := range fleet {
		p.check(launcher.Await("is connected"))
	}
	t.Logf("measured: %d launchers knew that they were connected %.1f s after the outage", len(fleet), time.Since(began).Seconds())
	p.do("terminate")
	for _, launcher := range fleet {
		p.check(launcher.Exits(0))
	}
}

// awaitEvents waits for an Event from each launcher, and checks that they are spread out in time.
func (p *pod) awaitEvents(launchers int) {
	p.Helper()
	var stamps []string
	p.check(rig.Eventually(func() error {
		if stamps = regexp.MustCompile(`"firstTimestamp":"[^"]+"`).FindAllString(p.api.Requests(), -1); len(stamps) < launchers {
			return fmt.Errorf("%d Events", len(stamps))
		}
		return nil
	}))
	perSecond := map[string]int{}
	for _, stamp := range stamps {
		perSecond[stamp]++
	}
	most := slices.Max(slices.Collect(maps.Values(perSecond)))
	p.Logf("measured: %d Events in %d different seconds, and at most %d in one", len(stamps), len(perSecond), most)
	if launchers >= 500 && most > launchers/5 {
		p.Error("the Events come in a burst")
	}
}

// Each cycle has a failed attempt, and so a diagnosis, before its reconnect.
func TestReconnectsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	p := newPod(t)
	if p == nil {
		return
	}
	after := func(cycles int) (goroutines, descriptors, privateKiB int) {
		launcher := p.start("STANDIN_PAUSE=2ms", "GOTRACEBACK=all")
		p.check(launcher.Await("is connected"))
		for range cycles {
			p.check(p.controller.Set("status", "503"))
			p.do("drop")
			p.check(launcher.Await("WARN  ControllerUnavailable"))
			p.check(p.controller.Set("status", "200"))
			p.check(launcher.Await("is connected"))
		}
		descriptors, privateKiB = 1<<30, 1<<30
		for range 20 { // the lowest reading is the settled one
			usage := rig.UsageOf(launcher.Process.Pid)
			descriptors, privateKiB = min(descriptors, usage.Descriptors), min(privateKiB, usage.PrivateKiB)
			p.sh("sleep 0.02")
		}
		launcher.Signal(syscall.SIGABRT) // Go lists its goroutines, and exits
		_, err := launcher.Exit()
		p.check(err)
		p.awaitAgents(0)
		// Those of the runtime itself come and go.
		return len(regexp.MustCompile(`(?m)^created by (github|net|context|time)`).FindAllString(launcher.Log(), -1)), descriptors, privateKiB
	}
	cycles := size(100, 1000)
	g0, d0, m0 := after(20)
	g1, d1, m1 := after(cycles)
	t.Logf("measured: after 20 and %d reconnects: %d and %d goroutines, %d and %d descriptors, %d and %d KiB private", cycles, g0, g1, d0, d1, m0, m1)
	if g0 == 0 || g1 > g0 || d1 > d0 || !rig.Race && m1 > m0+1024 {
		t.Error("something grows")
	}
}
