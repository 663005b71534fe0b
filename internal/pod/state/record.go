package state

import (
	"strings"
	"time"
	"unicode"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

// Role is the command that a launcher runs.
type Role string

// The roles.
const (
	Agent   Role = "agent"
	Sidecar Role = "sidecar"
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

// Record is what a launcher tells the others. A pod's launchers may be of
// different releases, so fields may be added but never changed.
type Record struct {
	Phase Phase `json:"phase"`
	// SelfDelete and KindCleanup are empty in a sidecar that follows the agent.
	SelfDelete  config.SelfDelete  `json:"selfDelete,omitempty"`
	KindCleanup config.KindCleanup `json:"kindCleanup,omitempty"`
	HasToken    bool               `json:"hasToken,omitempty"`

	// Container is the launcher's, if the kubelet's mounts tell its name.
	Container string `json:"container,omitempty"`

	Link        Link        `json:"link,omitempty"`
	MemoryLimit int64       `json:"memoryLimit,omitempty"`
	Verdict     cause.Cause `json:"verdict,omitzero"`

	// Standing is why the agent is not connected. Overdue is set once that needs an Event.
	Standing cause.Cause `json:"standing,omitzero"`
	Overdue  bool        `json:"overdue,omitempty"`
	// HoldOnFailure is the agent's setting, and Holding is set while it waits for that.
	HoldOnFailure time.Duration `json:"holdOnFailure,omitempty"`
	Holding       bool          `json:"holding,omitempty"`

	// DrainTimeout and ShutdownTimeout are the agent's settings. Draining is set from its signal on, unless Jenkins has Dismissed it.
	DrainTimeout    time.Duration `json:"drainTimeout,omitempty"`
	ShutdownTimeout time.Duration `json:"shutdownTimeout,omitempty"`
	Draining        bool          `json:"draining,omitempty"`
	Dismissed       bool          `json:"dismissed,omitempty"`
	// Answer is the latest that this launcher has had during a drain.
	Answer Answer `json:"answer,omitzero"`
	// DockerReady is set once a sidecar's own daemon has answered.
	DockerReady bool `json:"dockerReady,omitempty"`

	// Variables say where the agent connects, for the check command. They hold no secret.
	Variables config.Env `json:"variables,omitempty"`
}

// PodStatus is what the API server says of the pod after a SIGTERM.
type PodStatus string

// The statuses. Gone is a forced deletion, and NotTerminating the kubelet's own stop.
const (
	Terminating    PodStatus = "terminating"
	NotTerminating PodStatus = "not-terminating"
	Gone           PodStatus = "gone"
)

// Answer is the result of one dry run of the pod's deletion. The zero value is no answer.
type Answer struct {
	Status  PodStatus `json:"status"`
	AskedAt time.Time `json:"askedAt"`
	// Deadline and Grace are those of a pod that is terminating.
	Deadline time.Time     `json:"deadline,omitzero"`
	Grace    time.Duration `json:"grace,omitempty"`
}

// stored is a Record in its file. The first release drops a record whose reason
// it does not know, so a later reason has a field of its own.
type stored struct {
	Record
	Reason cause.Reason `json:"verdictReason,omitempty"`
}

// firstReason returns the nearest reason that the first release knows. It has the same exit code.
func firstReason(reason cause.Reason) cause.Reason {
	switch reason {
	case cause.DependencyNotReady:
		return cause.Unreachable
	case cause.StartHookFailed:
		return cause.InvalidConfig
	}
	return reason
}

func (r Record) store() stored {
	s := stored{Record: r}
	if s.Verdict.Reason = firstReason(r.Verdict.Reason); s.Verdict.Reason != r.Verdict.Reason {
		s.Reason = r.Verdict.Reason
	}
	return s
}

func (s stored) load() Record {
	if s.Reason != "" && firstReason(s.Reason) == s.Verdict.Reason {
		s.Verdict.Reason = s.Reason
	}
	return s.Record
}

// valid accepts the reasons and links of a later release, as long as they are plain words.
func (r Record) valid() bool {
	word := func(s string) bool {
		return len(s) <= wordLimit && !strings.ContainsFunc(s, func(c rune) bool { return c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	}
	return r.Phase >= Running && 0 <= r.Verdict.Status && r.Verdict.Status <= 255 && word(string(r.Verdict.Reason)) && word(string(r.Standing.Reason)) && word(string(r.Link))
}
