package launcher

import (
	"cmp"
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/jvm"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/loop"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging/redact"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// services is what the effects' goroutines may use. No field changes once the loop runs.
type services struct {
	invocation
	// reader reads an agent's configuration from args and env.
	reader   spec.Reader
	env      config.Env
	settings config.Settings
	problems []cause.Problem

	position policy.Position
	// podUID and container are empty unless the kubelet's mounts tell them.
	podUID, container string
	pod               kube.Pod
	// stateIsOnVolume may only be called once the state directory exists.
	stateIsOnVolume func() bool

	init    *signals.Init
	log     *logging.Log
	store   *state.Store
	member  *state.Member
	account kube.Account
	// client is nil if this container cannot talk to the API server. clientErr then says why.
	client    *kube.Client
	clientErr error

	results chan result
}

// result is an event on its way to the loop. It may bring something that later effects need.
type result struct {
	event event.Event
	// agent replaces the agent's configuration.
	agent *spec.Agent
	// child is a sidecar's command.
	child *signals.Child
}

// runner carries out the loop's effects. Only the goroutine of the loop reads and writes its own fields.
type runner struct {
	*services

	// agent is a preview, until its files have been read.
	agent      *spec.Agent
	configured bool
	java       javaLaunch
	jvm        *jvm.Process
	child      *signals.Child

	// work ends when the shutdown begins, and cleanup if the cleanup command gets a signal.
	work, cleanup             context.Context
	cancelWork, cancelCleanup context.CancelFunc
	cancelCheck               context.CancelFunc
	// hooksDone is closed once no hook of the pod needs a sidecar's own daemon.
	hooksDone chan struct{}
}

// invocation is how a launcher was called.
type invocation struct {
	role record.Role
	// args are an agent's options, or Java's whole command line if fromScript is set.
	args       []string
	fromScript bool
	// command is a sidecar's command.
	command []string
}

func (called invocation) signalRole() signals.Role {
	switch {
	case called.role != record.Sidecar:
		return signals.ForAgent
	case len(called.command) == 0:
		return signals.ForSleep
	}
	return signals.ForCommand
}

func newRunner(called invocation, environ []string) *runner {
	s := &services{invocation: called, env: config.ParseEnv(environ), results: make(chan result)}
	s.init = signals.NewFor(called.signalRole())
	s.settings, s.problems = config.Load(s.env)
	s.log = logging.New(os.Stdout, os.Stderr, s.settings.LogFormat, s.settings.LogLevel)
	r := &runner{services: s, cancelCheck: func() {}, hooksDone: make(chan struct{})}
	r.work, r.cancelWork = context.WithCancel(context.Background())
	r.cleanup, r.cancelCleanup = context.WithCancel(context.Background())
	s.reader = spec.Reader{CAFile: s.settings.CAFile, FromScript: s.fromScript}
	r.agent = s.reader.Preview(s.args, s.env)
	s.log.Hide(r.agent.Secrets)
	s.log.Hide(redact.New(spec.SecretsIn(s.command)...))
	for _, warning := range config.Unknown(s.env) {
		s.log.Warn().Msg(warning)
	}

	if s.role != record.Cleanup {
		proc.MarkLauncher()
		s.position = findPosition(s.env)
		s.warnOfShell()
	}
	s.podUID, s.container = proc.Kubelet(proc.Mounts())
	s.stateIsOnVolume = sync.OnceValue(func() bool { return proc.OnVolume(s.settings.StateDir, proc.Mounts()) })
	s.store = state.At(s.settings.StateDir)
	s.member = s.store.Member(s.role)
	s.account = kube.Account{Dir: s.settings.ServiceAccountDir, Env: s.env}
	s.pod = s.account.Pod()
	s.client, s.clientErr = s.account.Client()
	return r
}

// send passes an event to the loop. It must not be called by the loop's own goroutine.
func (s *services) send(e event.Event) {
	s.results <- result{event: e}
}

// run feeds the loop until it exits, and returns the exit code.
func (r *runner) run(config loop.Config) int {
	machine := loop.New(time.Now(), config)
	source := eventSource{init: r.init, results: r.results, signalled: r.init.Context().Done()}
	for {
		next := source.next(machine.Deadline())
		if next.agent != nil {
			r.useAgent(next.agent)
		}
		if next.child != nil {
			r.child = next.child
		}
		for _, e := range machine.Handle(time.Now(), next.event) {
			r.do(e)
			if exit, ok := e.(effect.Exit); ok {
				return exit.Code
			}
		}
	}
}

// do carries out one effect. Until the exit, it waits for nothing that may take long.
func (r *runner) do(e effect.Effect) {
	switch e := e.(type) {
	case effect.Log:
		r.writeLog(e)
	case effect.Pin:
		r.log.Pin(e.Cause)
	case effect.TuneForIdle:
		go tuneForIdle()
	case effect.Sample:
		go r.sample(r.agent)
	case effect.ListProcesses:
		go r.listProcesses()

	case effect.WaitForDependencies:
		go r.waitForDependencies(r.work)
	case effect.RunStartHooks:
		go r.runStartHooks(r.work)
	case effect.Configure:
		go r.configure()

	case effect.Preflight:
		go r.preflight(r.newCheck(), e, r.agent, r.java.tuning)
	case effect.Diagnose:
		go r.diagnose(r.newCheck(), e, r.agent)
	case effect.CancelCheck:
		r.cancelCheck()
	case effect.Repair:
		go r.repair(r.work, e.Cause, r.agent)

	case effect.StartJVM:
		r.startJVM(e)
	case effect.StopJVM:
		r.jvm.Stop()
	case effect.TerminateJVM:
		r.terminateJVM()
	case effect.FlushLog:
		go r.flushLog(r.jvm)
	case effect.LoadJars:
		go r.loadJars(r.work, e, r.agent)
	case effect.SaveJars:
		go r.saveJars(r.work, e, r.agent)
	case effect.ReadSockets:
		go r.readSockets(r.jvm, e)
	case effect.ReadCPUWait:
		go r.readCPUWait()

	case effect.StartCommand:
		go r.runCommand()
	case effect.TerminateCommand:
		r.child.Signal(cmp.Or(r.init.Signal(), syscall.SIGTERM))
	case effect.PingDaemon:
		go r.pingDaemon(r.work)
	case effect.InspectDaemon:
		go r.inspectDaemon(r.work)
	case effect.ListCgroups:
		go r.listCgroups()
	case effect.RemoveCgroups:
		go r.removeCgroups(r.work, e)

	case effect.SyncState:
		go r.syncState(e, r.agent)
	case effect.WatchAgent:
		go r.watchAgent(e)

	case effect.ReadDeletionStatus:
		go r.readDeletionStatus()
	case effect.ReadPod:
		go r.readPod()
	case effect.DeletePod:
		go r.deletePod(e)
	case effect.PostEvent:
		go r.postEvent(e)
	case effect.PostNamedEvent:
		go r.postNamedEvent(e)
	case effect.CheckEventName:
		go r.checkEventName(e)

	case effect.CancelWork:
		r.cancelWork()
	case effect.WriteTerminationMessage:
		go r.writeTerminationMessage(e)
	case effect.RunHooks:
		go r.runHooks(r.cleanup, e, r.agent, r.configured)
	case effect.RemoveClusters:
		go r.removeClusters(r.cleanup, e, r.hooksDone)
	case effect.ReleaseDaemon:
		close(r.hooksDone)
	case effect.CancelCleanup:
		r.cancelCleanup()
	case effect.StopProcesses:
		go r.stopProcesses(e, r.jvm)
	case effect.Exit:
		r.exit(e)
	}
}
