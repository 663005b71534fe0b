package simulation

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/agentlog"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

const (
	shutdownTimeout = 25 * time.Second
	never           = 1000 * time.Hour
	// signalAt is when the kubelet begins to signal the pod's containers.
	signalAt = 10 * time.Second
)

// drain is a pod with a connected agent and a sidecar, and the SIGTERM that comes during its build.
type drain struct {
	*world
	status record.PodStatus
	// These count from the start of the history. Between wipedAt and 5 s later the agent has no state file.
	timeout, grace, buildEnds, forcedAt, wipedAt time.Duration
	// answering is set if any launcher has a token.
	answering bool

	machine                  *supervise.Machine
	agent                    record.Peer
	answer                   record.DeletionStatus
	socket                   supervise.Socket
	agentEnded, sidecarEnded time.Duration
	finished                 bool
}

func newDrain(w *world) *drain {
	d := &drain{
		world: w, status: []record.PodStatus{record.Terminating, record.Terminating, record.NotTerminating, record.Gone}[w.IntN(4)],
		timeout: 5*time.Second + w.upTo(2*time.Minute), grace: w.upTo(3 * time.Minute), buildEnds: signalAt + time.Second + w.upTo(2*time.Minute),
		forcedAt: []time.Duration{never, never, signalAt + w.upTo(time.Minute)}[w.IntN(3)], wipedAt: w.upTo(time.Minute), answering: w.IntN(4) > 0,
	}
	d.agent = record.Peer{Role: record.Agent, ID: "agent", Alive: true, Readable: true, Record: record.Record{DrainTimeout: d.timeout, ShutdownTimeout: shutdownTimeout}}
	d.machine = supervise.New(epoch, supervise.Limits{Drain: d.timeout, Shutdown: shutdownTimeout}, backoff.NewConstantBackOff(time.Second))
	w.after(signalAt+w.upTo(100*time.Millisecond), func() { d.send(supervise.Event{Kind: supervise.Signalled, Signal: syscall.SIGTERM}) })
	w.after(signalAt+w.upTo(100*time.Millisecond), func() {
		d.follow(policy.NewSidecarDrain(d.wall(), policy.Tracker{}.Follow(d.agent)))
	})
	if cut := signalAt + time.Second + w.upTo(time.Minute); cut+time.Second < d.buildEnds {
		w.after(cut, func() { d.log(supervise.SocketClosed, agentlog.Disconnected, agentlog.Attempting) })
		w.after(cut+time.Second, func() { d.log(supervise.SocketOpen, agentlog.Connected) })
	}
	w.after(d.buildEnds, func() {
		d.log(supervise.SocketOpen, agentlog.Dismissed)
		d.log(supervise.SocketClosed, agentlog.Disconnected)
	})
	return d
}

func (d *drain) log(socket supervise.Socket, kinds ...agentlog.EventKind) {
	d.socket = socket
	for _, kind := range kinds {
		d.send(supervise.Event{Kind: supervise.Logged, Log: kind, Watched: true})
	}
}

func (d *drain) send(e supervise.Event) {
	e.Socket = d.socket
	for _, action := range d.machine.Handle(d.wall(), e) {
		switch action.Kind {
		case supervise.Probe:
			d.after(0, func() { d.send(supervise.Event{Kind: supervise.Checked, ID: action.ID}) })
		case supervise.Start:
			d.after(time.Second, func() { d.log(supervise.SocketOpen, agentlog.Readable, agentlog.Connected) })
		case supervise.CatchUp:
			d.after(0, func() { d.send(supervise.Event{Kind: supervise.CaughtUp}) })
		case supervise.Ask:
			d.ask()
		case supervise.Stop:
			d.violate(true, "the JVM was stopped during a drain")
		case supervise.End:
			d.agentEnded, d.agent.Phase, d.agent.Verdict, d.wipedAt = d.now, record.Cleaning, action.Cause, never
		}
	}
	d.agent.Link, d.agent.Draining = d.machine.Link(), d.machine.Draining()
}

func (d *drain) ask() {
	if !d.answering || d.agentEnded > 0 {
		return
	}
	answer := record.DeletionStatus{Status: d.status, AskedAt: d.wall(), Deadline: epoch.Add(signalAt + d.grace), Grace: d.grace}
	if d.now >= d.forcedAt {
		answer.Status = record.Gone
	}
	d.after(d.upTo(policy.AskTimeout), func() {
		d.answer = answer
		d.send(supervise.Event{Kind: supervise.Answered, Answer: answer})
	})
	d.after(policy.AskInterval, d.ask)
}

func (d *drain) follow(sidecar *policy.SidecarDrain) {
	var peers []record.Peer
	if d.now < d.wipedAt || d.now > d.wipedAt+5*time.Second {
		peers = append(peers, d.agent)
	}
	sidecar.Take(d.answer)
	if goOn, _ := sidecar.Look(d.wall(), peers); goOn {
		d.after(200*time.Millisecond, func() { d.follow(sidecar) })
	} else {
		d.sidecarEnded, d.finished = d.now, sidecar.Finished()
	}
}

// limit is the truth: how long the build may go on.
func (d *drain) limit() time.Duration {
	switch {
	case !d.answering:
		return signalAt + d.timeout
	case d.status != record.Terminating:
		return signalAt
	}
	return max(min(signalAt+d.timeout, signalAt+d.grace-shutdownTimeout, d.forcedAt), signalAt)
}

// Both launchers last as long as the build or its limit, and not 2 s longer.
func TestDrains(t *testing.T) {
	t.Parallel()
	outcomes := map[cause.Reason]int{}
	for seed := range *histories {
		d := newDrain(&world{Rand: rand.New(rand.NewPCG(seed, 2))})
		for (d.agentEnded == 0 || d.sidecarEnded == 0) && d.now < time.Hour {
			d.violate(!d.runNext(d.machine, d.send), "the drain never ends")
		}
		want, reason := min(d.limit(), d.buildEnds), d.agent.Verdict.Reason
		for _, ended := range []time.Duration{d.agentEnded, d.sidecarEnded} {
			d.violate(ended < want, "a build was cut short")
			d.violate(ended > want+2*time.Second, "the shutdown began late")
		}
		d.violate(d.buildEnds < d.limit() && (reason != cause.Finished || !d.finished), "a build has finished, and a launcher does not say so")
		d.violate(d.buildEnds > d.limit()+2*time.Second && (reason != cause.Terminated || d.finished), "a build was ended, and a launcher does not say so")
		if outcomes[reason]++; d.violation != "" {
			t.Fatalf("seed %d, %s\n%+v", seed, d.violation, *d)
		}
	}
	if outcomes[cause.Finished] == 0 || outcomes[cause.Terminated] == 0 {
		t.Errorf("the outcomes are %v", outcomes)
	}
}
