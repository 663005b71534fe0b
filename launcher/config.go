package launcher

import (
	"math/rand/v2"
	"os"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/supervise"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

const (
	// A failure gets an Event after eventAfter and up to eventJitter more.
	// So a fleet in an outage does not post all at once.
	eventAfter  = 20 * time.Second
	eventJitter = 10 * time.Second
)

// loopConfig returns what the event loop needs to know in any role.
func (s *services) loopConfig() loop.Config {
	settings := &s.settings
	c := loop.Config{
		Role:          s.role,
		ID:            s.member.ID(),
		Position:      s.position,
		Container:     s.container,
		PodName:       s.pod.Name,
		PodNamespace:  s.pod.Namespace,
		LikelyPodName: s.likelyPodName(),
		BuildURL:      settings.BuildURL,
		HasToken:      s.clientErr == nil,
		HasStateDir:   settings.StateDir != "",
		PodOwnsState:  s.podUID != "",
		Invalid:       cause.Invalid(s.problems...),
		Effective: policy.Choices{
			SelfDelete:  settings.SelfDelete,
			KindCleanup: settings.KindCleanup,
			Hold:        settings.HoldOnFailure,
		},
		DeleteDelay:     settings.DeleteDelay,
		ShutdownTimeout: time.Duration(settings.ShutdownTimeout),
		RequestBackoff:  retry.Backoff(200*time.Millisecond, 2*time.Second),
	}
	if settings.Given("LAUNCHER_SELF_DELETE") {
		c.Explicit.SelfDelete = settings.SelfDelete
	}
	if settings.Given("LAUNCHER_KIND_CLEANUP") {
		c.Explicit.KindCleanup = settings.KindCleanup
	}
	if settings.Given("LAUNCHER_GRACE_PERIOD") {
		c.GracePeriod = new(settings.GracePeriod)
	}
	return c
}

// likelyPodName is good enough to tell that Jenkins has made a pod. No request names a pod by it.
func (s *services) likelyPodName() string {
	if s.pod.Name != "" || s.env.Get("KUBERNETES_SERVICE_HOST") == "" {
		return s.pod.Name
	}
	hostname, _ := os.Hostname() // without one, nothing is known
	return hostname
}

func (r *runner) agentConfig() loop.AgentConfig {
	settings := &r.settings
	limits := supervise.Limits{
		Connect:     settings.ConnectTimeout,
		Outage:      settings.OutageTimeout,
		Replace:     settings.ReplaceTimeout,
		MaxRestarts: int(settings.MaxRestarts),
		FetchJar:    settings.FetchJar,
	}
	limits.Refusal, limits.RefusalConnected = settings.Refusal()
	limits.RestartKilled = !settings.Given("LAUNCHER_MAX_RESTARTS")
	return loop.AgentConfig{
		Name:         r.agent.Name.Value,
		Sidecars:     settings.Sidecars,
		Limits:       limits,
		StartTimeout: settings.StartTimeout,
		DrainTimeout: settings.DrainTimeout,
		HasJarCache:  settings.JarCache != "",
		EventAfter:   eventAfter + rand.N(eventJitter),
		Backoff:      retry.Backoff(time.Duration(settings.BackoffInitial), time.Duration(settings.BackoffMax)),
	}
}

// findPosition reads where this process stands among those of its container.
func findPosition(env config.Env) policy.Position {
	position := policy.Position{PID: os.Getpid()}
	if position.PID == 1 {
		return position
	}
	position.OwnContainer = proc.OwnContainer()
	position.InBuild = proc.InBuild(env)
	for _, p := range proc.All() {
		position.Processes = append(position.Processes, policy.Process{
			PID:            p.PID,
			Parent:         p.Parent,
			Session:        p.Session,
			IsJava:         p.IsJava(),
			IsLauncher:     p.IsLauncher(),
			ExitsWithChild: p.ExitsWithChild(),
		})
	}
	return position
}

// warnOfShell says what it costs if the kubelet's SIGTERM goes to a shell, which does not pass it on.
func (s *services) warnOfShell() {
	if !s.position.OwnContainer || s.position.InBuild {
		return
	}
	if shell, found := proc.ShellThatDropsSIGTERM(); found {
		s.log.Warn().
			Hint("put exec before the last command of the container's script").
			Msgf("%s (PID %d) does not pass SIGTERM on, so when the pod is deleted there is no drain and no cleanup, "+
				"and the container may wait for SIGKILL", shell.Name, shell.PID)
	}
}
