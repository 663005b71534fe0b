// Package launcher wires the parts together: the agent's life, a sidecar's, and
// the shutdown that ends both.
//
// Each exported function takes over the signals and the children of the
// process, so a program calls one of them, once, and exits with its result.
package launcher

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// launcher is what all roles share.
type launcher struct {
	role     policy.Role
	init     *signals.Init
	log      *logging.Log
	settings config.Settings
	problems []cause.Problem
	account  kube.Account

	// env is the container's environment, and childEnv that without the secret.
	env, childEnv config.Env

	store  *state.Store
	member *state.Member
	// tracker is a sidecar's. In the other roles it stays empty.
	tracker atomic.Pointer[policy.Tracker]
	// container is this container's name, if the kubelet's mounts tell it.
	container func() string
	// visitor is set if a build, or kubectl exec, has started this launcher inside
	// a pod that another one runs.
	visitor bool

	alone   sync.Once
	events  eventPoster
	memory  memoryWatch
	summary summary
}

func newLauncher(role policy.Role, environ []string) *launcher {
	l := &launcher{role: role, init: signals.New(), env: config.ParseEnv(environ)}
	l.summary.began = time.Now()
	l.settings, l.problems = config.Load(l.env)
	l.log = logging.New(os.Stdout, os.Stderr, l.settings.LogFormat, l.settings.LogLevel)
	l.account = kube.Account{Dir: l.settings.ServiceAccountDir, Env: l.env}
	l.store = state.At(l.settings.StateDir)
	l.tracker.Store(&policy.Tracker{})
	l.container = sync.OnceValue(func() string {
		_, name := proc.Kubelet(proc.Mounts())
		return name
	})
	l.hideSecrets(spec.FromEnv(l.env))
	for _, warning := range config.Unknown(l.env) {
		l.log.Warn().Msg(warning)
	}
	return l
}

// enterPod prepares this launcher's record. The others see it once it is joined.
func (l *launcher) enterPod(role record.Role, own record.Record) {
	proc.MarkLauncher()
	own.Container = l.container()
	l.member = l.store.Member(role, own)
	if why := l.whyVisitor(); why != "" {
		l.visitor = true
		l.log.Warn().Msg(why + ", so this one will run no hook, remove no cluster and delete nothing")
	}
}

// whyVisitor says why this launcher is not its container's main process, or "" if it is.
func (l *launcher) whyVisitor() string {
	inBuild := l.env["JENKINS_NODE_COOKIE"] != "" || l.env["JENKINS_SERVER_COOKIE"] != ""
	switch {
	case os.Getpid() == 1:
	case proc.InitIsLauncher() || l.role == policy.Agent && slices.ContainsFunc(l.peers(), record.Peer.LiveAgent):
		return "another launcher runs this pod"
	case proc.OwnContainer() && (inBuild || !proc.StartedByInit(os.Getpid(), proc.All())):
		return "only a launcher that the container's entrypoint has started may end the pod"
	}
	return ""
}

// hideSecrets keeps an agent's secrets from the log and from children.
func (l *launcher) hideSecrets(agent *spec.Agent) {
	l.log.Hide(agent.Secrets)
	l.childEnv = agent.Env
}

// peers lists the pod's other launchers, or none if the volume hangs.
func (l *launcher) peers() []record.Peer {
	return withTimeout(policy.StateIO, l.member.Others)
}

// hasToken reports whether this container can talk to the API server.
func (l *launcher) hasToken() bool {
	_, err := l.account.Client()
	return err == nil
}

// explicitChoices has those of the settings that the user has set.
func (l *launcher) explicitChoices() (own policy.Choices) {
	if l.settings.Given("LAUNCHER_SELF_DELETE") {
		own.SelfDelete = l.settings.SelfDelete
	}
	if l.settings.Given("LAUNCHER_KIND_CLEANUP") {
		own.KindCleanup = l.settings.KindCleanup
	}
	return own
}

// situation describes this launcher to the policy, without a look at the pod.
func (l *launcher) situation(c cause.Cause) policy.Situation {
	return policy.Situation{
		Role: l.role, Visitor: l.visitor, ID: l.member.ID(), Cause: c, Signalled: l.init.Signal() != 0, Tracker: *l.tracker.Load(),
		Explicit: l.explicitChoices(), Effective: policy.Choices{SelfDelete: l.settings.SelfDelete, KindCleanup: l.settings.KindCleanup, Hold: time.Duration(l.settings.HoldOnFailure)},
	}
}
