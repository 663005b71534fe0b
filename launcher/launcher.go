// Package launcher holds the life cycles: the agent's, a sidecar's, and the
// shutdown that ends both.
//
// Each exported function takes over the signals and the children of the
// process, so a program calls one of them, once, and exits with its result.
package launcher

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/podstate"
	"github.com/jnlp-launcher/jnlp-launcher/internal/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/remoting"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// volumePatience bounds each wait for the state directory, whose volume may hang.
const volumePatience = time.Second

// launcher is what all life cycles share.
type launcher struct {
	init     *signals.Init
	log      *logging.Log
	settings config.Settings
	problems []cause.Problem
	account  kube.Account

	// env is the container's environment, and childEnv that without the secret.
	env, childEnv config.Env

	store  *podstate.Store
	member *podstate.Member
	// visitor is set if a build, or kubectl exec, has started this launcher inside
	// a pod that another one runs. Its end must not take the pod's clusters, or the pod.
	visitor bool
}

func newLauncher(environ []string) *launcher {
	l := &launcher{init: signals.New(), env: config.ParseEnv(environ)}
	l.settings, l.problems = config.Load(l.env)
	l.log = logging.New(os.Stdout, os.Stderr, l.settings.LogFormat, l.settings.LogLevel)
	l.account = kube.Account{Dir: l.settings.ServiceAccountDir, Env: l.env}
	l.store = podstate.At(l.settings.StateDir)
	l.conceal(remoting.Glance(l.env))
	for _, warning := range config.Unknown(l.env) {
		l.log.Warn().Msg(warning)
	}
	return l
}

// enter takes up a role in the pod. It does not show that to the others yet.
func (l *launcher) enter(role podstate.Role, record podstate.Record) {
	proc.MarkLauncher()
	l.member = l.store.Member(role, record)
	l.visitor = os.Getpid() != 1 && (proc.InitIsLauncher() || role == podstate.Agent && slices.ContainsFunc(l.others(), podstate.Peer.LiveAgent))
	if l.visitor {
		l.log.Warn().Msg("another launcher runs this pod, so this one will run no hook, remove no cluster and delete nothing")
	}
}

// conceal keeps an agent's secrets from the log and from children.
func (l *launcher) conceal(agent *remoting.Agent) {
	l.log.Hide(agent.Secrets)
	l.childEnv = agent.Env
}

// signalled returns the cause of a shutdown that a signal has asked for.
func (l *launcher) signalled() cause.Cause {
	return cause.Signalled(l.init.Signal())
}

// others lists the pod's other launchers, or none if the volume hangs.
func (l *launcher) others() []podstate.Peer {
	peers, _ := patiently(l.member.Others)
	return peers
}

// patiently waits for work on the state directory, but not for long.
func patiently[T []podstate.Peer | bool](work func() T) (T, bool) {
	ctx, cancel := context.WithTimeout(context.Background(), volumePatience)
	defer cancel()
	return within(ctx, work)
}

// within waits for work until ctx ends, and then leaves it behind.
func within[T []podstate.Peer | bool | *remoting.Agent](ctx context.Context, work func() T) (result T, done bool) {
	results := make(chan T, 1)
	go func() { results <- work() }()
	select {
	case result = <-results:
		return result, true
	case <-ctx.Done():
		return result, false
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
