// Package record defines what the launchers of one pod tell each other.
// Package state keeps the records in files.
package record

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

// Role is the command that a launcher runs.
type Role string

// The roles.
const (
	Agent   Role = "agent"
	Sidecar Role = "sidecar"
	// Cleanup is the cleanup command. It reads the other launchers' records, and has none of its own.
	Cleanup Role = "cleanup"
)

// Phase is how far a launcher's shutdown has come.
type Phase int

// The phases, in order. The numbers are stored.
const (
	Running Phase = iota
	Cleaning
	HooksDone
	Cleaned
)

// Link is the state of an agent's connection.
type Link string

// The states of a connection.
const (
	Connecting   Link = "connecting"
	Connected    Link = "connected"
	Reconnecting Link = "reconnecting"
)

// Record is what a launcher tells the others.
//
// A pod's launchers may be of different releases. So fields may be added, but their JSON names never change.
type Record struct {
	Phase Phase `json:"phase"`
	// SelfDelete and KindCleanup are empty in a sidecar that follows the agent's settings.
	SelfDelete  setting.SelfDelete  `json:"selfDelete,omitempty"`
	KindCleanup setting.KindCleanup `json:"kindCleanup,omitempty"`
	HasToken    bool                `json:"hasToken,omitempty"`

	// Container is the name of the launcher's container, if the kubelet's mounts tell it.
	Container string `json:"container,omitempty"`

	// AgentName is the name of an agent's node in Jenkins.
	AgentName string `json:"agentName,omitempty"`

	Link        Link  `json:"link,omitempty"`
	MemoryLimit int64 `json:"memoryLimit,omitempty"`
	// Verdict is why the launcher shuts down.
	Verdict cause.Cause `json:"verdict,omitzero"`

	// LastFailure is why the agent is not connected.
	LastFailure cause.Cause `json:"standing,omitzero"`
	// EventDue is set once LastFailure has lasted long enough to get an Event.
	EventDue bool `json:"overdue,omitempty"`

	// HoldOnFailure is the agent's setting. Holding is set while a launcher waits for that time.
	HoldOnFailure time.Duration `json:"holdOnFailure,omitempty"`
	Holding       bool          `json:"holding,omitempty"`

	// DrainTimeout and ShutdownTimeout are the agent's settings.
	DrainTimeout    time.Duration `json:"drainTimeout,omitempty"`
	ShutdownTimeout time.Duration `json:"shutdownTimeout,omitempty"`
	// Draining is set if the launcher has gone on working after a SIGTERM.
	Draining bool `json:"draining,omitempty"`
	// HasBuild is set once a build has made its workspace in the agent's work directory.
	HasBuild bool `json:"hasBuild,omitempty"`
	// NowSidecar is set by a failed agent that stays as a sidecar, for the sake of another agent.
	NowSidecar bool `json:"nowSidecar,omitempty"`
	// Dismissed is set once Jenkins has told the agent that its build is over.
	Dismissed bool `json:"dismissed,omitempty"`
	// Deletion is the API server's latest answer to this launcher.
	Deletion DeletionStatus `json:"answer,omitzero"`
	// PolledAt is when this launcher last asked the API server, with or without an answer.
	PolledAt time.Time `json:"polledAt,omitzero"`

	// DockerReady is set once a sidecar's own daemon has answered.
	DockerReady bool `json:"dockerReady,omitempty"`

	// Wrapped is set by a launcher that another process has started. It is killed whenever that process exits.
	Wrapped bool `json:"wrapped,omitempty"`

	Usage     Usage      `json:"usage,omitzero"`
	Incidents []Incident `json:"incidents,omitempty"`
	// Workspace is set by an agent, if it can tell.
	Workspace *Workspace `json:"workspace,omitempty"`

	// Variables say where the agent connects, for the check command. They hold no secret.
	Variables map[string]string `json:"variables,omitempty"`
}

// PodStatus is what the API server says of the pod after a SIGTERM.
type PodStatus string

// The statuses.
const (
	// Terminating is an ordinary deletion or an eviction.
	Terminating PodStatus = "terminating"
	// NotTerminating means that the kubelet stops the container for a reason of its own, such as a liveness probe.
	NotTerminating PodStatus = "not-terminating"
	// Exists is all that a dry run of an eviction tells of a pod that is not gone.
	Exists PodStatus = "exists"
	// Gone is a forced deletion.
	Gone PodStatus = "gone"
)

// DeletionStatus is the result of one dry run of the pod's deletion. Without an answer, Status is empty.
type DeletionStatus struct {
	Status  PodStatus `json:"status"`
	AskedAt time.Time `json:"askedAt"`
	// Deadline and Grace are those of a pod that is terminating. Deadline is on the node's clock.
	Deadline time.Time     `json:"deadline,omitzero"`
	Grace    time.Duration `json:"grace,omitempty"`
}
