// Package preflight checks what the agent needs before Java starts, by the
// route that Java will take. It changes nothing and opens no agent connection.
//
// Go and Java can see the network differently. So the launcher lets a failed network check delay Java, but not
// overrule it.
package preflight

import (
	"context"
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

// Outcome is how a check ended.
type Outcome string

// The outcomes. After Inconclusive only Java can tell.
const (
	Passed       Outcome = "ok"
	Failed       Outcome = "failed"
	Inconclusive Outcome = "inconclusive"
	Skipped      Outcome = "skipped"
)

// Check is the result of one check.
type Check struct {
	Name    string
	Outcome Outcome
	// Detail says what was found, where there is no Cause.
	Detail string
	Cause  cause.Cause
	Took   time.Duration
}

// Report has the checks in the order in which Java would meet them.
type Report []Check

// Failure returns the cause of the first failed check, if there is one.
func (r Report) Failure() cause.Cause {
	return r.first(Failed)
}

func (r Report) first(outcome Outcome) cause.Cause {
	for _, check := range r {
		if check.Outcome == outcome {
			return check.Cause
		}
	}
	return cause.Cause{}
}

// result returns a check that passed, or failed if there is a cause.
func result(name string, began time.Time, detail string, c cause.Cause) Check {
	if c.Failed() {
		return Check{Name: name, Outcome: Failed, Cause: c, Took: time.Since(began)}
	}
	return Check{Name: name, Outcome: Passed, Detail: detail, Took: time.Since(began)}
}

const (
	checkDNS       = "DNS"
	checkDiscovery = "discovery"
	checkPort      = "agent port"
)

// skipped returns a network report in which nothing has been checked.
func skipped(why string) Report {
	var report Report
	for _, name := range []string{checkDNS, checkDiscovery, checkPort} {
		report = append(report, Check{Name: name, Outcome: Skipped, Detail: why})
	}
	return report
}

// Network checks DNS, discovery and the agent port, as far as the agent's mode
// uses them. Of several URLs, one that works is enough.
func Network(ctx context.Context, agent *spec.Agent) Report {
	p := prober{agent: agent, routes: route.New(agent)}
	unknown := p.routes.Unknown
	if agent.Mode == spec.Deprecated {
		unknown = "the agent uses a deprecated way to connect"
	}
	switch {
	case agent.BadAddress:
		return skipped("the settings come first")
	case unknown != "":
		report := skipped("cannot take Java's route: " + unknown)
		report[1].Outcome = Inconclusive
		return report
	case agent.Mode == spec.Direct:
		report := skipped("not used in direct mode")
		report[0], report[2] = p.port(ctx, explain.PortTarget(agent, nil, "", ""))
		return report
	case len(agent.URLs) == 0:
		return skipped("there is no URL")
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reports := make([]Report, len(agent.URLs))
	var probes sync.WaitGroup
	for i, root := range agent.URLs {
		probes.Go(func() {
			reports[i] = p.root(ctx, root)
			if !reports[i].Failure().Failed() {
				cancel()
			}
		})
	}
	probes.Wait()
	for _, report := range reports {
		if !report.Failure().Failed() {
			return report
		}
	}
	return reports[0]
}

// Diagnose looks into a failure that the agent has logged. It returns a cause
// with better evidence than the agent's, or none.
//
// For a WebSocket handshake it sends the secret to wsagents/, as the agent did.
// With probe off, that is the only request.
func Diagnose(ctx context.Context, agent *spec.Agent, logged cause.Cause, probe, secretWorked bool) cause.Cause {
	p := prober{agent: agent, routes: route.New(agent)}
	var unasked cause.Cause
	if logged.Reason == cause.WebSocketBlocked && agent.Mode == spec.WebSocket && p.routes.Unknown == "" {
		answer, asked := p.askWebSocket(ctx, secretWorked)
		if asked {
			return answer
		}
		unasked = answer
	}
	if !probe {
		return unasked
	}
	report := Network(ctx, agent)
	switch unsure := report.first(Inconclusive); {
	case report.Failure().Failed():
		return report.Failure()
	case unsure.Failed() && unsure.Reason == logged.Reason && explain.TrustStore(agent).Value == "": // Go cannot read that
		return unsure
	case logged.Reason == cause.HostNotFound && report[0].Outcome == Passed && report[1].Outcome != Inconclusive:
		return explain.OnlyJavaCannotResolve(logged)
	}
	return unasked
}
