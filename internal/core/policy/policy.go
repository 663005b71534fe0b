// Package policy decides what a launcher may do at its end, and how long each step may take.
package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
)

// Choices are the settings that a sidecar takes over from the agent, unless it has its own.
type Choices struct {
	SelfDelete  setting.SelfDelete
	KindCleanup setting.KindCleanup
	Hold        time.Duration
}

// Ending is why a launcher shuts down.
type Ending struct {
	Cause cause.Cause
	// Replace is set if the pod is to vanish before any container exits, so that Jenkins makes another.
	Replace bool
	// MayComeBack is set if the shell above an agent may start another, which goes on with the build.
	MayComeBack bool
	// Evicted is the Event for a build that the signal ends.
	Evicted Failure
	// LastFailure is why an agent that a signal ends was not connected.
	LastFailure cause.Cause
	// CommandStatus is set if the exit of a sidecar's command is what ends the sidecar.
	CommandStatus *int
	// Misconfigured is set for a sidecar that ends for a fault of its own.
	Misconfigured bool
}

// Situation is all that a launcher's end depends on.
type Situation struct {
	Role record.Role
	// ID names this run of the launcher.
	ID string
	// NotEntrypoint is set if the launcher is not its container's main process.
	NotEntrypoint bool
	// Container is this container's name, if it is known.
	Container string
	// PodName is empty if it is not known, and so is AgentName in a sidecar.
	PodName, AgentName string
	// Explicit has the choices that the user has set. Effective adds the defaults.
	Explicit, Effective Choices

	Ending
	// Signalled is also set if the signal has come after the cause.
	Signalled bool
	// PodDeadline is when the kubelet sends SIGKILL.
	PodDeadline timer.Timer
	// JVMRuns is for an agent, and CommandRuns for a sidecar.
	JVMRuns, CommandRuns bool

	// Peers are the pod's other launchers. PeersUnknown is set if they have never been read.
	Peers        []record.Peer
	PeersUnknown bool
	// Tracker is what a sidecar remembers of the agents.
	Tracker Tracker
	// Published is set if the peers can read this launcher's cause.
	Published bool
	// PodChecked is set once a dry run of the deletion has succeeded. Pod is nil if that was an eviction.
	PodChecked bool
	Pod        *Pod
}

// Failure is an agent's failure. ID tells one run of an agent from another, and names the Event.
type Failure struct {
	ID        string
	Container string
	// NamesDiffer is set if the pod does not have the agent's name.
	NamesDiffer bool
	Cause       cause.Cause
}

// OngoingFailure is the Event about a failure that is not final. An agent has one for each reason.
func OngoingFailure(agentID string, c cause.Cause) Failure {
	return Failure{ID: agentID + "." + strings.ToLower(string(c.Reason)), Cause: c}
}

// BuildEvicted is the Event of an agent that a signal has ended in the middle of a build, if that is so.
// At a build's normal end, Jenkins dismisses the agent before it deletes the pod.
func BuildEvicted(agentID string, agent record.Record) Failure {
	if agent.Verdict.Reason != cause.Terminated || !agent.HasBuild || agent.Link != record.Connected {
		return Failure{}
	}
	return Failure{ID: agentID + ".evicted", Cause: cause.Cause{
		Reason:  "BuildEvicted",
		Message: "the pod was evicted or stopped before Jenkins had dismissed its agent: " + agent.Verdict.Message,
		Hint:    "LAUNCHER_DRAIN_TIMEOUT and a longer grace period let a build finish first",
	}}
}

// Unposted returns the Event that an agent needs now and cannot post, because it has no token.
func Unposted(agent record.Peer, signalled bool) Failure {
	if agent.HasToken {
		return Failure{}
	}
	if agent.Alive && agent.Verdict.Failed() {
		return Failure{ID: agent.ID, Cause: agent.Verdict}
	}
	if evicted := BuildEvicted(agent.ID, agent.Record); evicted.Cause.Failed() {
		return evicted
	}
	due := agent.EventDue || signalled || agent.Verdict.Reason == cause.Terminated
	if agent.LastFailure.Failed() && due {
		return OngoingFailure(agent.ID, agent.LastFailure)
	}
	return Failure{}
}

// Deletion is what becomes of the pod.
type Deletion string

// The outcomes for the pod.
const (
	// None means that there is no failure, or that this launcher does not delete pods.
	None Deletion = "none"
	// Delete holds only until a plan is made with PodChecked, which must confirm it.
	Delete Deletion = "delete"
	// LeaveToSidecar gives Jenkins time to read the logs.
	LeaveToSidecar Deletion = "leave to a sidecar"
	// KeepForAgent means that another agent needs the pod, or may need it. Plan.Why says which.
	KeepForAgent Deletion = "keep for an agent"
	// KeepProtected means that the agent would come back. Plan.Why says how.
	KeepProtected Deletion = "keep protected"
)

// Plan is what a launcher may do. A situation changes, so each destructive step gets a fresh plan.
type Plan struct {
	TerminationMessage bool
	Hooks              bool
	// SpareProcesses stops only the JVM, and none of the build's processes.
	SpareProcesses bool
	// Hold is the wait before any cleanup.
	Hold     time.Duration
	Clusters setting.KindCleanup
	// OwnDaemonOnly spares the clusters on any daemon that outlives this container, since a build may be using them.
	OwnDaemonOnly bool
	// Event is the failure to post, if there is one.
	Event    Failure
	Deletion Deletion
	Why      string
	// BestEffort is set if the pod is probably gone, or if another launcher will try too.
	// A failed request is then no reason for a warning.
	BestEffort bool
}

// Decide returns the plan for a situation.
func Decide(s Situation) Plan {
	plan := Plan{Clusters: setting.KindOff, Deletion: None}
	if s.NotEntrypoint {
		return plan
	}
	plan.Hooks = true
	plan.Clusters = s.clusters()
	if s.Role == record.Cleanup {
		return plan
	}
	plan.TerminationMessage = s.Cause.Failed() || s.terminatedWhileFailing()
	plan.Hold = s.hold()
	plan.OwnDaemonOnly = s.Role == record.Sidecar && !s.Signalled && !s.knowsAnAgent()

	switch {
	case s.MayComeBack:
		// Only report, since all else would harm the next agent.
		plan.Event = Failure{ID: s.ID, Cause: s.Cause}
		plan.Hooks = false
		plan.Clusters = setting.KindOff
		plan.SpareProcesses = true
	case s.Role == record.Agent:
		s.decideAsAgent(&plan)
	case !s.Misconfigured:
		s.decideAsSidecar(&plan)
	}
	if plan.Deletion == Delete && s.PodChecked {
		plan.Why = Protected(s.Pod, s.choices().SelfDelete, plan.Event)
		if plan.Why != "" {
			plan.Deletion = KeepProtected
		}
	}
	return plan
}

// MaySweep reports whether a sidecar may remove the cgroups that dead Docker daemons have left on the node.
func (s Situation) MaySweep() bool {
	return !s.NotEntrypoint && s.choices().KindCleanup != setting.KindOff
}

// clusters says when the kind clusters are removed.
func (s Situation) clusters() setting.KindCleanup {
	if s.Misconfigured {
		return setting.KindOff
	}
	// After a signal, any other agent is about to get its own.
	if s.Role == record.Cleanup || s.Signalled {
		return s.choices().KindCleanup
	}
	needsClusters := func(p record.Peer) bool { return p.Working() || p.Alive && p.Holding }
	unknownAgent := s.PeersUnknown && s.Role == record.Agent // a sidecar then has OwnDaemonOnly
	if unknownAgent || slices.ContainsFunc(s.Tracker.Agents(s.Peers), needsClusters) {
		return setting.KindOff
	}
	return s.choices().KindCleanup
}

// terminatedWhileFailing reports whether a signal has come while the agent could not connect.
// That is so when Jenkins gives up first.
func (s Situation) terminatedWhileFailing() bool {
	return s.Cause.Reason == cause.Terminated && s.LastFailure.Failed()
}

// hold is for a failure that nobody has waited for yet.
func (s Situation) hold() time.Duration {
	if !s.Cause.Failed() {
		return 0
	}
	followed := s.Tracker.Followed()
	if s.Role == record.Sidecar && !s.Misconfigured && followed.Verdict.Failed() {
		return max(s.choices().Hold-followed.HoldOnFailure, 0)
	}
	return s.choices().Hold
}

// knowsAnAgent is false if none has started. It is also false if the agent has another state directory, or no launcher.
func (s Situation) knowsAnAgent() bool {
	isAgent := func(p record.Peer) bool { return p.Role == record.Agent }
	return s.Tracker.Followed().ID != "" || slices.ContainsFunc(s.Peers, isAgent)
}

func (s Situation) decideAsAgent(plan *Plan) {
	if !s.Cause.Failed() {
		plan.Event = s.Evicted
		if s.terminatedWhileFailing() {
			plan.Event = OngoingFailure(s.ID, s.LastFailure)
		}
		plan.BestEffort = true
		return
	}
	plan.Event = Failure{ID: s.ID, Container: s.Container, NamesDiffer: s.AgentName != s.PodName, Cause: s.Cause}
	switch {
	case slices.ContainsFunc(s.Tracker.Agents(s.Peers), s.needsPod):
		plan.Deletion = KeepForAgent
		plan.Why = "another agent runs in it"
	case s.Published && !s.Signalled && !s.Replace && slices.ContainsFunc(s.Peers, s.willDelete):
		plan.Deletion = LeaveToSidecar
		plan.BestEffort = true
	case s.Effective.SelfDelete == setting.DeleteNever:
	case s.PeersUnknown:
		plan.Deletion = KeepForAgent
		plan.Why = "its state directory cannot be read, so another agent may run in it"
	default:
		plan.Deletion = Delete
	}
}

// needsPod reports whether another agent keeps the pod from being deleted.
// One that has never connected has no build, and loses nothing if the pod is replaced.
func (s Situation) needsPod(agent record.Peer) bool {
	return agent.Working() && (!s.Replace || agent.Link != record.Connecting)
}

// willDelete reports whether a peer is a sidecar that will delete the pod after this agent's failure.
func (s Situation) willDelete(p record.Peer) bool {
	selfDelete := cmp.Or(p.SelfDelete, s.Effective.SelfDelete)
	return p.Role == record.Sidecar && p.Working() && p.HasToken && selfDelete != setting.DeleteNever
}

func (s Situation) decideAsSidecar(plan *Plan) {
	plan.Event = s.failureOfAllAgents()
	if !plan.Event.Cause.Failed() {
		if s.Signalled {
			plan.Event = s.eventForAgent()
			plan.BestEffort = true
		}
		return
	}
	plan.Deletion = Delete
	// After a signal, as a rule Jenkins is deleting the pod.
	// But the kubelet stops a native sidecar as soon as the agent has exited, and the pod would stay in Error.
	if s.Cause.Reason == cause.Terminated {
		plan.BestEffort = true
		if !s.mayBeNativeSidecar() {
			plan.Deletion = None
		}
	}
}

// failureOfAllAgents returns the last agent's failure, if every agent that the sidecar answers for has failed.
func (s Situation) failureOfAllAgents() Failure {
	var failure Failure
	for _, agent := range s.Tracker.Agents(s.Peers) {
		if agent.Alive || !agent.Verdict.Failed() || s.inherit(agent).SelfDelete == setting.DeleteNever {
			return Failure{}
		}
		failure = Failure{ID: agent.ID, Container: agent.Container, Cause: agent.Verdict}
		failure.NamesDiffer = agent.AgentName != s.PodName
	}
	return failure
}

// eventForAgent returns the Event of an agent without a token that is being terminated.
func (s Situation) eventForAgent() Failure {
	agents := s.Tracker.Agents(s.Peers)
	// The agent's signal may have come first.
	if last := s.Tracker.Followed(); last.Verdict.Reason == cause.Terminated {
		agents = append(agents, last)
	}
	var failure Failure
	for _, agent := range agents {
		failure = cmp.Or(failure, Unposted(agent, true))
	}
	return failure
}

func (s Situation) mayBeNativeSidecar() bool {
	if s.Container == "" {
		return false
	}
	isOwn := func(c Container) bool { return c.Name == s.Container }
	return s.Pod == nil || slices.ContainsFunc(s.Pod.Spec.InitContainers, isOwn)
}

// choices follows a live agent, else the one that was last followed, else any.
func (s Situation) choices() Choices {
	if s.Role == record.Agent {
		return s.Effective
	}
	agent := s.Tracker.Followed()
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
