// Package check tries everything once, and changes nothing.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/waits"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/hooks"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cleanup/kind"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/sidecar"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/state"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// warning is the outcome for an optional part that is missing or broken.
const warning preflight.Outcome = "warning"

type checker struct {
	env      config.Env
	settings config.Settings
	agent    *spec.Agent
	account  kube.Account
}

// Run checks an agent with these options and this environment.
func Run(in *signals.Init, args []string, env config.Env) Result {
	began := time.Now()
	ctx := in.Context()
	if len(args) == 0 && inToolContainer(env) {
		return toolContainer(ctx, env)
	}
	env, besideAgent := agentEnv(env)
	c, problems := newChecker(env)
	settings := c.settings
	c.agent = spec.Configure(args, env, settings.CAFile, spec.Shell(in, env))
	first := c.configuration(problems, besideAgent)
	first.Took = time.Since(began)

	var network preflight.Report
	checks := []func(context.Context) preflight.Check{c.hooks, c.docker, c.mtu, c.deletion}
	if len(settings.WaitFor) > 0 {
		checks = append(checks, c.waits)
	}
	if listing := hooks.ListStart(&settings); len(listing.Hooks)+len(listing.Faults)+len(listing.Skipped) > 0 {
		checks = append(checks, func(context.Context) preflight.Check {
			return listed("start hooks", listing, "LAUNCHER_START_HOOKS_DIR", settings.StartHooksDir)
		})
	}
	if settings.DrainTimeout > 0 {
		checks = append(checks, c.draining)
	}
	var running sync.WaitGroup
	running.Go(func() { network = preflight.Network(ctx, c.agent) })
	local := preflight.Local(c.agent)
	optional := runAll(ctx, checks...)
	running.Wait()
	report := slices.Concat(preflight.Report{first}, local, fullVolume(c.agent.WorkDir.Value), network, optional)
	if i := slices.IndexFunc(report, preflight.Check.NeedsJar); i >= 0 && settings.FetchJar {
		_, report[i] = preflight.DownloadJar(ctx, c.agent)
	}
	return newResult(report, c.agent.Secrets)
}

func newChecker(env config.Env) (checker, []cause.Problem) {
	settings, problems := config.Load(env)
	account := kube.Account{Dir: settings.ServiceAccountDir, Env: env}
	return checker{env: env, settings: settings, account: account}, problems
}

// runAll runs checks at the same time. It leaves out those that have nothing to say.
func runAll(ctx context.Context, checks ...func(context.Context) preflight.Check) preflight.Report {
	report := make(preflight.Report, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			began := time.Now()
			report[i] = check(ctx)
			report[i].Took = time.Since(began)
		})
	}
	running.Wait()
	return slices.DeleteFunc(report, func(c preflight.Check) bool { return c.Name == "" })
}

func pass(name, detail string) preflight.Check {
	return preflight.Check{Name: name, Outcome: preflight.Passed, Detail: detail}
}

func warn(name, detail, hint string) preflight.Check {
	return preflight.Check{Name: name, Outcome: warning, Cause: cause.Cause{Message: detail, Hint: hint}}
}

func (c checker) configuration(problems []cause.Problem, besideAgent bool) preflight.Check {
	problems = slices.Concat(problems, c.agent.Problems)
	warnings := slices.Concat(config.Unknown(c.env), c.agent.Warnings)
	if i := slices.Index(problems, spec.NoSecret()); i >= 0 && besideAgent {
		problems = slices.Delete(problems, i, i+1)
		const hidden = "the secret is not visible here, as the running agent's launcher hides it from builds"
		warnings = append(warnings, hidden)
	}
	return settingsCheck(problems, warnings, fmt.Sprintf("agent %q in %s mode", c.agent.Name.Value, c.agent.Mode))
}

func settingsCheck(problems []cause.Problem, warnings []string, detail string) preflight.Check {
	const name = "settings"
	switch {
	case len(problems) > 0:
		return preflight.Check{Name: name, Outcome: preflight.Failed, Cause: cause.Invalid(problems...)}
	case len(warnings) > 0:
		return warn(name, strings.Join(warnings, "; "), "")
	}
	return pass(name, detail)
}

func (c checker) hooks(context.Context) preflight.Check {
	return listed("hooks", hooks.List(&c.settings), "LAUNCHER_HOOKS_DIR", c.settings.HooksDir)
}

func listed(name string, listing hooks.Listing, variable, dirs string) preflight.Check {
	troubles := slices.Concat(listing.Faults, listing.Skipped)
	var names []string
	for _, hook := range listing.Hooks {
		names = append(names, hook.Name)
		if missing := hook.Missing(); missing != "" {
			trouble := fmt.Sprintf("%s needs %s, which this container does not have", hook.Name, missing)
			troubles = append(troubles, trouble)
		}
	}
	found := cmp.Or(strings.Join(names, ", "), "none in "+dirs)
	if len(troubles) > 0 {
		return warn(name, found+"; "+strings.Join(troubles, "; "), "correct the files, or "+variable)
	}
	return pass(name, found)
}

func (c checker) docker(ctx context.Context) preflight.Check {
	const name = "Docker daemon"
	if c.settings.KindCleanup == setting.KindOff {
		return preflight.Check{Name: name, Outcome: preflight.Skipped, Detail: "LAUNCHER_KIND_CLEANUP is off"}
	}
	var details []string
	for _, f := range (kind.Remover{Env: c.env, Named: c.settings.KindClusters, Account: c.account}).Inspect(ctx) {
		detail := f.Daemon + " is this pod's"
		switch {
		case f.Err != nil:
			return warn(name, f.Err.Error(), kind.FailureHint)
		case f.Unproven != "":
			detail = fmt.Sprintf("%s is not proven to be this pod's, so its clusters stay: %s", f.Daemon, f.Unproven)
			return warn(name, detail, kind.UnprovenHint)
		case len(c.settings.KindClusters) > 0:
			detail = f.Daemon + " answers"
		}
		if f.Nodes > 0 {
			detail += ", with " + kind.Describe(f.Ours) + " to remove"
		}
		details = append(details, detail)
	}
	if len(details) == 0 {
		const hint = "only builds that run kind need one; DOCKER_HOST names one in another container"
		return warn(name, "none is running here", hint)
	}
	return pass(name, strings.Join(details, "; "))
}

func (c checker) mtu(ctx context.Context) preflight.Check {
	mtu, mismatched := kind.MismatchedMTU(ctx, c.env)
	if !mismatched {
		return preflight.Check{}
	}
	return warn("MTU", sidecar.DescribeMTU(mtu), report.Hint(record.MTUMismatch))
}

func (c checker) deletion(ctx context.Context) preflight.Check {
	const name = "pod deletion"
	if c.settings.SelfDelete == setting.DeleteNever {
		return preflight.Check{Name: name, Outcome: preflight.Skipped, Detail: "LAUNCHER_SELF_DELETE is never"}
	}
	pod, err := c.pod(ctx)
	if err != nil {
		return warn(name, "this container cannot delete the pod: "+err.Error(), kube.Hint(err))
	}
	_, container := proc.Kubelet(proc.Mounts())
	typical := policy.Failure{Container: container, Cause: cause.Cause{Reason: cause.Unreachable}}
	if c.agent != nil && c.agent.Name.Value != "" {
		typical.NamesDiffer = c.agent.Name.Value != c.account.Pod().Name
	}
	if why := policy.Protected(pod, c.settings.SelfDelete, typical); why != "" {
		return warn(name, fmt.Sprintf("%s would be kept: %s", c.account.Pod(), why), policy.ProtectedHint)
	}
	return pass(name, c.account.Pod().String()+" may delete itself (dry run)")
}

func (c checker) pod(ctx context.Context) (*policy.Pod, error) {
	client, err := c.account.Client()
	if err != nil {
		return nil, err
	}
	return client.DryRun(ctx)
}

func (c checker) waits(ctx context.Context) preflight.Check {
	const name = "waits"
	waiter := waits.Waiter{
		Dependencies: c.settings.WaitFor,
		Env:          c.env,
		Certificates: func() [][]byte { return c.agent.Certificates },
		Store:        state.At(c.settings.StateDir),
	}
	if failure := waiter.Once(ctx); failure.Failed() {
		return preflight.Check{Name: name, Outcome: preflight.Failed, Cause: failure}
	}
	return pass(name, "all of LAUNCHER_WAIT_FOR is up")
}

// gracePeriod takes the pod's own word where the API server gives it.
func (c checker) gracePeriod(ctx context.Context) (grace time.Duration, known bool) {
	if pod, err := c.pod(ctx); err == nil && pod != nil && pod.Spec.TerminationGracePeriodSeconds != nil {
		return time.Duration(*pod.Spec.TerminationGracePeriodSeconds) * time.Second, true
	}
	return c.settings.GracePeriod, c.settings.Given("LAUNCHER_GRACE_PERIOD")
}

func (c checker) draining(ctx context.Context) preflight.Check {
	const name = "draining"
	grace, known := c.gracePeriod(ctx)
	if !known {
		const detail = "this container cannot read the pod's grace period"
		return preflight.Check{Name: name, Outcome: preflight.Inconclusive, Detail: detail}
	}
	drain := c.settings.DrainTimeout
	shutdown := time.Duration(c.settings.ShutdownTimeout)
	hint := fmt.Sprintf("set the pod's terminationGracePeriodSeconds to %.0f: "+
		"LAUNCHER_DRAIN_TIMEOUT and LAUNCHER_SHUTDOWN_TIMEOUT together", (drain + shutdown).Seconds())
	switch left := grace - shutdown; {
	case left <= 0:
		return warn(name, fmt.Sprintf("the pod's grace period of %s leaves no time to drain", grace), hint)
	case left < drain:
		return warn(name, fmt.Sprintf("the pod's grace period of %s leaves only %s to drain", grace, left), hint)
	}
	return pass(name, fmt.Sprintf("a build gets %s after SIGTERM", drain))
}
