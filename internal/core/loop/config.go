package loop

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/timer"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
)

// Config is all that a launcher knows when it starts.
type Config struct {
	Role record.Role
	// ID names this launcher's state file.
	ID       string
	Position policy.Position
	// These are empty if they are not known.
	Container, PodName, PodNamespace string
	// LikelyPodName is PodName, or else the host name of a container that runs in a pod.
	LikelyPodName string
	BuildURL      string
	// GracePeriod is the pod's, or nil if that is not known.
	GracePeriod *time.Duration
	HasToken    bool
	HasStateDir bool
	// PodOwnsState is set if the state files are kept under the pod's UID, so that none can be an earlier pod's.
	PodOwnsState bool
	// Invalid is set if a setting has a bad value.
	Invalid cause.Cause

	// Explicit has the choices that the user has set. Effective adds the defaults.
	Explicit, Effective policy.Choices
	ShutdownTimeout     time.Duration
	// DeleteDelay is for a sidecar, which an agent may become too.
	DeleteDelay time.Duration
	// RequestBackoff gives the pauses between requests to the API server.
	RequestBackoff timer.Backoff

	Agent   AgentConfig
	Sidecar SidecarConfig
}

// AgentConfig has the settings that only an agent needs. A zero duration is no limit.
type AgentConfig struct {
	// Name is the agent's name. One that is in a file is filled in after the start.
	Name string
	// Sidecars are the pod's other containers that have the launcher as their command.
	Sidecars     []string
	Limits       supervise.Limits
	StartTimeout time.Duration
	// DrainTimeout is zero if the agent does not drain.
	DrainTimeout time.Duration
	// EventAfter is how long a failure lasts before it gets an Event.
	EventAfter time.Duration
	Backoff    timer.Backoff
	// HasJarCache is set if pods share a cache of the controller's jars.
	HasJarCache bool
}

// SidecarConfig has the settings that only a sidecar needs.
type SidecarConfig struct {
	HasCommand bool
	// Command is the name of its program.
	Command string
	// WakeUp is set for a sidecar that stands in for sleep.
	WakeUp timer.Timer
	// StepUser is whom sh steps run as in this container. It is nil if none can run, or if that is not known.
	StepUser *usage.User
}
