package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

// realAgent has the figures whose baseline is a bare java -jar agent.jar.
func (b bench) realAgent() {
	var err error
	b.controller, err = rig.NewRemoting()
	check(err)
	b.do("up")
	b.env = append(b.env, rig.RealEnv()...)
	for _, group := range []struct {
		name string
		run  func()
	}{{"limited", b.limited}, {"start", b.startUp}, {"archive", b.archive}, {"cause", b.firstCause}, {"outage", b.outage}} {
		if wanted(group.name) {
			group.run()
		}
	}
}

func (b bench) java(options ...string) []string {
	return slices.Concat(rig.Java(), words("-jar "+rig.AgentJar()+" -url http://jenkins:8080/ -name agent-1 -workDir agent -secret "+standin.Secret), options)
}

// until times a program from its exec to a line of its output.
func (b bench) until(pattern string, env []string, args ...string) func() time.Duration {
	return func() time.Duration {
		p, began := b.start(env, args...)
		defer p.Stop()
		check(p.Await(pattern))
		return time.Since(began)
	}
}

const connected = ": Connected$"

// warm returns the variable that chooses a copy of the jar with an archive.
func (b bench) warm() []string {
	warmed := []string{"JENKINS_AGENT_FILE=" + b.dir + "/warm.jar"}
	check(rig.Run("cp", rig.AgentJar(), b.dir+"/warm.jar"))
	p, _ := b.start(warmed, "jnlp-launcher", "warm")
	check(p.Exits(0))
	return warmed
}

func (b bench) startUp() {
	warmed := b.warm()
	for _, mode := range []struct {
		name    string
		options []string
	}{{"TCP", nil}, {"WebSocket", []string{"-webSocket"}}} {
		launcher := append([]string{"jnlp-launcher"}, mode.options...)
		bare := b.until(connected, nil, b.java(mode.options...)...)
		all := interleave(5**rounds, bare, b.until(connected, warmed, launcher...), b.until(connected, nil, launcher...), bare)
		compare("launch to Connected after warm, "+mode.name, all[0], all[1], "0.80")
		compare("the same without warm", all[0], all[2], "1.03")
		compare("the baseline against itself, as the noise", all[0], all[3], "")
	}
}

// archive shows what the archive costs: its check, and any effect on a running agent.
func (b bench) archive() {
	warmed := b.warm()
	all := interleave(3**rounds, b.until("starting agent", nil, "jnlp-launcher"), b.until("starting agent", warmed, "jnlp-launcher"))
	compare("exec to starting Java, archive against none", all[0], all[1], "15 ms")
	transfer := func(env []string, args ...string) func() time.Duration {
		return func() time.Duration {
			_, took := b.transfer(env, args...)
			return took
		}
	}
	all = interleave(max(*rounds/2, 1), transfer(nil, b.java()...), transfer(warmed, "jnlp-launcher"))
	compare("60 MiB through the channel after warm", all[0], all[1], "")
}

// transfer times an agent's start, and then 60 MiB through its channel.
func (b bench) transfer(env []string, args ...string) (start, transfer time.Duration) {
	p, began := b.start(env, args...)
	check(p.Await(connected))
	start = time.Since(began)
	b.do("transfer")
	transfer = time.Since(began) - start
	b.do("terminate")
	check(p.Exits(0))
	return start, transfer
}

func (b bench) firstCause() {
	const tunnel = "-tunnel jenkins-service-bad:50000"
	all := interleave(*rounds, b.until("UnresolvedAddressException", nil, b.java(words(tunnel)...)...), b.until("HostNotFound", nil, words("jnlp-launcher "+tunnel)...))
	compare("launch to a logged cause, bad tunnel", all[0], all[1], "0.10")
	check(b.controller.Set("discovery", "404"))
	all = interleave(*rounds, b.until("is invalid: 404", nil, b.java()...), b.until("ListenerNotFound", nil, "jnlp-launcher"))
	compare("launch to a logged cause, 404", all[0], all[1], "0.10")
	check(b.controller.Set("discovery", ""))
}

// outage ends at moments that are spread evenly over the agent's pause of 10 s,
// and late enough for the launcher's backoff to have reached its limit.
func (b bench) outage() {
	const outages = 10
	var total [2]time.Duration
	for i := range outages {
		for side, args := range [][]string{b.java(), {"jnlp-launcher"}} {
			check(b.controller.Set("status", "503"))
			p, began := b.start(nil, args...)
			time.Sleep(time.Until(began.Add(5*time.Second + time.Duration(i)*10*time.Second/outages)))
			check(b.controller.Set("status", "200"))
			ready := time.Now()
			check(p.Await(connected))
			total[side] += time.Since(ready)
			p.Stop()
		}
	}
	mean := func(side int) string { return fmt.Sprintf("%.2f s", total[side].Seconds()/outages) }
	row("controller ready to Connected, on average", mean(0), mean(1), fmt.Sprintf("%.2f", float64(total[1])/float64(total[0])), "0.50")
}
