// Package loop is the event loop of a launcher. It owns all of the launcher's state.
//
// The loop passes each event to a few small machines, and returns the effects that they ask for.
// It does no I/O and reads no clock. So the simulation runs the very code that a pod runs.
package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/drain"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/failures"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/peers"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/shutdown"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/sidecar"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
)

// These are the intervals at which a launcher reads the others' records after a signal.
const (
	// urgentInterval is for the moments in which the pod's launchers wait for each other.
	urgentInterval = 5 * time.Millisecond
	drainInterval  = 250 * time.Millisecond
)

// finishLimit is how long the launcher's exit waits for the last sample and for the Events of incidents.
const finishLimit = 500 * time.Millisecond

// state is the launcher's main state.
type state string

const (
	// locating finds out whether another agent runs in the pod, and whether this launcher is a main process.
	locating     state = "locating"
	working      state = "working"
	shuttingDown state = "shutting down"
	// finishing takes a last sample, for the summary.
	finishing state = "finishing"
	exited    state = "exited"
)

// role is what an agent or a sidecar does until it sets the loop's ending.
type role interface {
	// handle takes an event. It also gets those that come during the shutdown.
	handle(now time.Time, e event.Event)
	// step does what is due.
	step(now time.Time)
	deadline() timer.Timer
	// describe fills in the role's part of the record.
	describe(r *record.Record)
}

// Loop is one launcher.
type Loop struct {
	config Config
	out    *effect.Queue
	state  state
	// signal is the first signal, or 0.
	signal        cause.Signal
	notEntrypoint bool
	jvmRuns       bool
	commandRuns   bool
	// ending is nil until the launcher must shut down.
	ending *policy.Ending
	// nowSidecar is set if this launcher has begun as an agent.
	nowSidecar bool
	// firstView is the reading that the state locating waits for.
	firstView peers.Ticket
	// interval is how old the view of the peers may get. It is chosen anew after each reading.
	interval time.Duration

	role      role
	peers     *peers.Machine
	poster    *failures.Poster
	drain     *drain.Machine
	poller    *drain.Poller
	usage     *usage.Machine
	incidents *report.Collector
	// watcher is nil, except in a sidecar that can see the agent.
	watcher  *sidecar.Watcher
	shutdown *shutdown.Machine
	// finishBy ends the state finishing.
	finishBy timer.Timer

	beganAt time.Time
}

// New returns a launcher that has just started. Its first event must be a Tick.
func New(now time.Time, config Config) *Loop {
	out := &effect.Queue{}
	poster := failures.NewPoster(out)
	poster.BuildURL = config.BuildURL
	incidents := report.NewCollector(report.Config{
		Role:         config.Role,
		Pod:          config.PodName,
		Container:    config.Container,
		HasToken:     config.HasToken,
		PodOwnsState: config.PodOwnsState,
		Out:          out,
		Poster:       poster,
	})
	l := &Loop{
		config:    config,
		out:       out,
		state:     locating,
		interval:  peers.IdleInterval,
		peers:     peers.New(now, out, config.Role, config.ID),
		poster:    poster,
		drain:     drain.New(config.GracePeriod),
		poller:    drain.NewPoller(out),
		usage:     usage.New(now, out, incidents),
		incidents: incidents,
		beganAt:   now,
	}
	if config.Role == record.Agent {
		l.firstView = l.peers.Refresh()
	}
	return l
}

// Handle takes an event, and returns what to do about it.
func (l *Loop) Handle(now time.Time, e event.Event) []effect.Effect {
	if l.state == exited {
		return nil
	}
	// A stall comes first, so that no machine goes on waiting for the volume.
	l.peers.CheckForStall(now)
	// The roles decide by the signal, the peers and the API server's answers, so those are taken before any role runs.
	l.handleShared(now, e)
	// The role begins here, so that it gets the very event that has ended the wait, such as a signal.
	if l.state == locating && (l.peers.Settled(l.firstView) || l.signal != 0) {
		l.beginWork(now)
	}
	// Incidents are logged before any cause, which must end the log.
	l.observe(now, e)
	// The role comes before the shutdown, whose plans depend on what a sidecar has seen of the agents.
	if l.role != nil {
		l.role.handle(now, e)
	}
	if l.shutdown != nil {
		l.shutdown.Handle(now, e)
	}
	// Timers come last, since the event may have moved or cancelled them.
	l.step(now, e)
	return l.out.Flush()
}

// handleShared takes the events that mean the same in every role.
func (l *Loop) handleShared(now time.Time, e event.Event) {
	switch e := e.(type) {
	case event.Signalled:
		if l.signal == 0 {
			l.signal = e.Signal
			l.drain.OnSignal(now)
		}
		if l.config.Role == record.Cleanup {
			l.out.Add(effect.CancelCleanup{})
		}
	case event.StateSynced:
		l.peers.OnSynced(now, e)
		for _, peer := range l.peers.View() {
			// A dead launcher's old answer may be about an earlier pod, on a volume that outlives pods.
			if peer.Alive || !peer.Deletion.AskedAt.Before(l.drain.SignalledAt()) {
				l.drain.Record(now, peer.Deletion)
			}
		}
	case event.DeletionStatusRead:
		l.sawPod(e.Pod)
		l.poller.OnAnswer(now, e)
		l.drain.Record(now, l.poller.Status())
	case event.PodRead:
		l.sawPod(e.Pod)
	case event.JVMStarted:
		l.jvmRuns = true
	case event.JVMExited:
		l.jvmRuns = false
	case event.CommandStarted:
		l.commandRuns = true
	case event.CommandExited:
		l.commandRuns = false
	case event.Posted:
		l.poster.OnPosted(e)

	// The rest is listed so that the linter finds an event that nothing takes.
	case event.Tick: // step
	case event.Sampled, event.ProcessesListed: // observe
	case event.Waiting, event.StepDone: // the agent's start
	case event.Checked, event.Repaired, event.JVMStartFailed, event.Logged: // its supervisor
	case event.SocketsRead, event.CPUWaitRead: // its supervisor
	case event.LogFlushed, event.NameChecked, event.JarsLoaded, event.JarsSaved: // the agent's role
	case event.CommandStartFailed: // a sidecar's role
	case event.AgentWatched, event.AgentUnlocked: // its watcher
	case event.DaemonPinged, event.DaemonInspected, event.CgroupsListed, event.CgroupsRemoved: // its daemon
	case event.TerminationMessageWritten, event.HooksFinished, event.ClustersRemoved: // the shutdown
	case event.ProcessesStopped, event.PodDeleted: // the shutdown
	}
}

func (l *Loop) sawPod(pod *policy.Pod) {
	if pod != nil && l.poster.BuildURL == "" {
		l.poster.BuildURL = pod.Metadata.Annotations["buildUrl"]
	}
}

func (l *Loop) beginWork(now time.Time) {
	if l.config.Role == record.Cleanup {
		// That command has no work but the first step of the shutdown.
		l.ending = &policy.Ending{}
		l.beginShutdown(now)
		return
	}
	l.state = working
	if why := policy.NotEntrypoint(l.config.Role, l.config.Position, l.peers.View()); why != "" {
		l.notEntrypoint = true
		l.out.Log(effect.Warn, why+", so this one will run no hook, remove no cluster and delete nothing")
	}
	if l.config.Role == record.Agent {
		l.role = newAgentRole(now, l)
	} else {
		l.role = newSidecarRole(now, l)
	}
}

// step lets each machine do what is due. One event can take the launcher through several states.
func (l *Loop) step(now time.Time, e event.Event) {
	if l.state == working {
		l.role.step(now)
		switch {
		case l.ending == nil:
		case l.mustStay():
			l.stayAsSidecar(now)
		default:
			l.beginShutdown(now)
		}
	}
	if l.state == shuttingDown {
		l.shutdown.Step(now)
		if l.shutdown.State() == shutdown.Done && !l.owesRecord() {
			l.state = finishing
			l.finishBy = timer.At(now.Add(finishLimit))
			l.usage.SampleLast()
		}
	}
	l.usage.Step(now)
	if l.state == finishing && (l.usage.Finished() && !l.incidents.Posting() || l.finishBy.Due(now)) {
		l.exit(now)
		return
	}

	l.peers.Update(l.record())
	// Between two readings the interval only shrinks, so that no event moves the next one back.
	if _, justRead := e.(event.StateSynced); justRead {
		l.interval = peers.IdleInterval
	}
	l.interval = min(l.interval, l.wantedInterval(now))
	l.peers.Step(now, l.interval)
}

func (l *Loop) wantedInterval(now time.Time) time.Duration {
	switch {
	case l.state == shuttingDown && l.shutdown.WaitsForPeers():
		return urgentInterval
	case l.state != working:
		return peers.IdleInterval
	case l.drain.State() == drain.Asking:
		return urgentInterval
	case l.drain.State() == drain.Draining:
		return drainInterval
	case l.watcher != nil:
		return l.watcher.Interval(now)
	}
	return peers.IdleInterval
}

// Deadline returns when the loop next needs a Tick.
func (l *Loop) Deadline() timer.Timer {
	next := timer.Earliest(l.peers.Deadline(l.interval), l.usage.Deadline(), l.finishBy)
	switch l.state {
	case working:
		return timer.Earliest(next, l.role.deadline(), l.drain.Deadline(), l.poller.Deadline())
	case shuttingDown:
		return timer.Earliest(next, l.shutdown.Deadline())
	case exited:
		return timer.Never()
	default:
		return next
	}
}

// pollPodStatus finds out why SIGTERM has come, unless another launcher does.
func (l *Loop) pollPodStatus(now time.Time) {
	if l.config.HasToken {
		l.poller.Poll(now, record.Peer{Role: l.config.Role, ID: l.peers.ID()}, l.peers.View())
	}
}

// situation describes this launcher and its peers to the policy.
func (l *Loop) situation() policy.Situation {
	s := policy.Situation{
		Role:          l.config.Role,
		ID:            l.peers.ID(),
		NotEntrypoint: l.notEntrypoint,
		Container:     l.config.Container,
		PodName:       l.config.PodName,
		AgentName:     l.config.Agent.Name,
		Explicit:      l.config.Explicit,
		Effective:     l.config.Effective,
		Signalled:     l.signal != 0,
		PodDeadline:   l.drain.PodDeadline(),
		JVMRuns:       l.jvmRuns,
		CommandRuns:   l.commandRuns,
		Peers:         l.peers.View(),
		PeersUnknown:  !l.peers.Known(),
	}
	if l.watcher != nil {
		s.Tracker = l.watcher.Tracker()
	}
	return s
}

// record returns what this launcher tells the others.
func (l *Loop) record() record.Record {
	r := &record.Record{
		Phase:      record.Running,
		HasToken:   l.config.HasToken,
		Container:  l.config.Container,
		Wrapped:    l.config.Position.Wrapped(),
		NowSidecar: l.nowSidecar,
		Incidents:  l.incidents.Own(),
		Draining:   l.drain.Active(),
		Deletion:   l.poller.Status(),
		PolledAt:   l.poller.PolledAt(),
	}
	l.usage.Describe(r)
	if l.role != nil {
		l.role.describe(r)
	}
	if l.shutdown != nil {
		r.Phase = l.shutdown.Phase()
		r.Verdict = l.ending.Cause
		r.LastFailure = l.ending.LastFailure
		r.Holding = l.shutdown.State() == shutdown.Holding
	}
	return *r
}
