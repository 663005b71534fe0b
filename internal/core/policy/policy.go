// Package policy decides what a launcher may do at its end, and how long each
// step may take. It is pure: it reads no file and no clock.
package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

// Role is the command that a launcher runs.
type Role int

// The roles.
const (
	Agent Role = iota
	Sidecar
	Cleanup
)

// Choices are the settings that a sidecar takes over from the agent, unless it has its own.
type Choices struct {
	SelfDelete  setting.SelfDelete
	KindCleanup setting.KindCleanup
	Hold        time.Duration
}

// Situation is all that a plan depends on.
type Situation struct {
	Role Role
	// Visitor is set if the launcher is not its container's main process.
	Visitor bool
	// Cause is why this launcher ends. A signal may also come after it.
	Cause     cause.Cause
	Signalled bool
	// Standing is why an agent is not connected, and ID names its run.
	Standing cause.Cause
	ID       string
	// Misconfigured is set for a sidecar that ends for a fault of its own.
	Misconfigured bool
	// Explicit has the choices that the user has set, and Effective adds the defaults.
	Explicit, Effective Choices

	// Peers are the pod's other launchers, and Tracker is what a sidecar remembers of them.
	Peers   []record.Peer
	Tracker Tracker
	// Published is set if the peers can read this launcher's cause.
	Published bool
	// Container is this container's name, if it is known.
	Container string
	// Pod is nil until the API server has been asked.
	Pod *Pod
}

// Failure is an agent's failure. ID tells one run of an agent from another.
type Failure struct {
	ID, Container string
	Cause         cause.Cause
}

// StandingFailure is the Event about a cause that stands. An agent has one for each reason.
func StandingFailure(agentID string, c cause.Cause) Failure {
	return Failure{ID: agentID + "." + strings.ToLower(string(c.Reason)), Cause: c}
}

// Unposted returns the Event that an agent needs now and cannot post, as it has no token.
func Unposted(agent record.Peer, signalled bool) Failure {
	switch {
	case agent.HasToken:
	case agent.Alive && agent.Verdict.Failed():
		return Failure{ID: agent.ID, Cause: agent.Verdict}
	case agent.LastFailure.Failed() && (agent.EventDue || signalled || agent.Verdict.Reason == cause.Terminated):
		return StandingFailure(agent.ID, agent.LastFailure)
	}
	return Failure{}
}

// Deletion is what becomes of the pod.
type Deletion int

// The outcomes for the pod.
const (
	// None: there is no failure, or this launcher does not delete pods.
	None Deletion = iota
	// Delete holds only until a plan is made with the Pod, which must confirm it.
	Delete
	// LeaveToSidecar gives Jenkins time to read the logs.
	LeaveToSidecar
	// KeepForAgent: another agent needs the pod.
	KeepForAgent
	// KeepProtected: the pod would come back, as Plan.Why says.
	KeepProtected
)

// Plan is what a launcher may do. A situation changes, so each destructive step gets a fresh plan.
type Plan struct {
	TerminationMessage, Hooks bool
	// Hold is the wait before any cleanup.
	Hold     time.Duration
	Clusters setting.KindCleanup
	// OwnDaemonOnly spares the clusters on any daemon that outlives this container, since a build may be using them.
	OwnDaemonOnly bool
	// Event is the failure to post, if there is one.
	Event    Failure
	Deletion Deletion
	Why      string
	// BestEffort is set if the pod is probably gone, or another launcher will try too, so that failed requests are no news.
	BestEffort bool
}

// Decide returns the plan for a situation.
func Decide(s Situation) Plan {
	switch {
	case s.Visitor:
		return Plan{Clusters: setting.KindOff}
	case s.Role == Cleanup:
		return Plan{Hooks: true, Clusters: s.choices().KindCleanup}
	}
	plan := Plan{TerminationMessage: s.Cause.Failed() || s.gaveUpOn(), Hooks: true, Clusters: s.choices().KindCleanup, Hold: s.hold()}
	holding := slices.ContainsFunc(s.Tracker.Agents(s.Peers), func(p record.Peer) bool { return p.Alive && p.Holding })
	if (holding || s.besideWorkingAgent()) && !s.Signalled { // under a signal, that agent is about to get its own
		plan.Clusters = setting.KindOff
	}
	plan.OwnDaemonOnly = s.Role == Sidecar && !s.Signalled && !s.knowsAnAgent()
	switch {
	case s.Misconfigured: // that is no reason to touch the clusters, or the pod
		plan.Clusters = setting.KindOff
	case s.Role == Agent:
		s.decideAsAgent(&plan)
	default:
		if s.decideAsSidecar(&plan); !plan.Event.Cause.Failed() && s.Signalled {
			agents := s.Tracker.Agents(s.Peers)
			if last := s.Tracker.followed; last.Verdict.Reason == cause.Terminated { // its signal may have come first
				agents = append(agents, last)
			}
			for _, agent := range agents {
				plan.Event, plan.BestEffort = cmp.Or(plan.Event, Unposted(agent, true)), true
			}
		}
	}
	if plan.Deletion == Delete && s.Pod != nil {
		if plan.Why = Protected(s.Pod, s.choices().SelfDelete, plan.Event); plan.Why != "" {
			plan.Deletion = KeepProtected
		}
	}
	return plan
}

// gaveUpOn reports whether a signal has come while a cause stands, as when Jenkins gives up first.
func (s Situation) gaveUpOn() bool {
	return s.Cause.Reason == cause.Terminated && s.Standing.Failed()
}

// hold is for a failure that nobody has waited for yet.
func (s Situation) hold() time.Duration {
	switch followed := s.Tracker.followed; {
	case !s.Cause.Failed():
		return 0
	case s.Role == Sidecar && !s.Misconfigured && followed.Verdict.Failed():
		return max(s.choices().Hold-followed.HoldOnFailure, 0)
	}
	return s.choices().Hold
}

func (s Situation) besideWorkingAgent() bool {
	return slices.ContainsFunc(s.Tracker.Agents(s.Peers), record.Peer.Working)
}

// knowsAnAgent is false if none has started, but also if the agent has another state directory, or no launcher.
func (s Situation) knowsAnAgent() bool {
	return s.Tracker.followed.ID != "" || slices.ContainsFunc(s.Peers, func(p record.Peer) bool { return p.Role == record.Agent })
}

func (s Situation) decideAsAgent(plan *Plan) {
	if s.gaveUpOn() {
		plan.Event, plan.BestEffort = StandingFailure(s.ID, s.Standing), true
	}
	if !s.Cause.Failed() {
		return
	}
	willDelete := func(p record.Peer) bool {
		return p.Role == record.Sidecar && p.Working() && p.HasToken && cmp.Or(p.SelfDelete, s.Effective.SelfDelete) != setting.DeleteNever
	}
	plan.Event = Failure{ID: s.ID, Container: s.Container, Cause: s.Cause}
	switch {
	case s.besideWorkingAgent():
		plan.Deletion = KeepForAgent
	case s.Published && !s.Signalled && slices.ContainsFunc(s.Peers, willDelete):
		plan.Deletion, plan.BestEffort = LeaveToSidecar, true
	case s.Effective.SelfDelete != setting.DeleteNever:
		plan.Deletion = Delete
	}
}

// decideAsSidecar ends the pod if every agent that is the sidecar's business has failed.
func (s Situation) decideAsSidecar(plan *Plan) {
	var failure Failure
	for _, agent := range s.Tracker.Agents(s.Peers) {
		if agent.Alive || !agent.Verdict.Failed() || s.inherit(agent).SelfDelete == setting.DeleteNever {
			return
		}
		failure = Failure{agent.ID, agent.Container, agent.Verdict}
	}
	if failure.ID == "" {
		return
	}
	plan.Event, plan.Deletion = failure, Delete
	// After a signal, as a rule Jenkins is deleting the pod. But the kubelet stops a
	// native sidecar as soon as the agent has exited, and the pod would stay in Error.
	if s.Cause.Reason == cause.Terminated {
		plan.BestEffort = true
		native := func(c Container) bool { return c.Name == s.Container }
		if s.Container == "" || s.Pod != nil && !slices.ContainsFunc(s.Pod.Spec.InitContainers, native) {
			plan.Deletion = None
		}
	}
}

// choices follows a live agent, else the one that was last followed, else any.
func (s Situation) choices() Choices {
	if s.Role == Agent {
		return s.Effective
	}
	agent := s.Tracker.followed
	for _, p := range s.Tracker.Agents(s.Peers) {
		if p.Readable && (p.Alive || !agent.Readable) {
			agent = p
		}
	}
	return s.inherit(agent)
}

func (s Situation) inherit(agent record.Peer) Choices {
	return Choices{
		SelfDelete:  cmp.Or(s.Explicit.SelfDelete, agent.SelfDelete, s.Effective.SelfDelete),
		KindCleanup: cmp.Or(s.Explicit.KindCleanup, agent.KindCleanup, s.Effective.KindCleanup),
		Hold:        cmp.Or(s.Effective.Hold, agent.HoldOnFailure),
	}
}
