package preflight

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/route"
	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/explain"
)

const (
	checkJarName = "jar"
	// The real jar has 1.4 MB.
	jarLimit   = 16 << 20
	jarTimeout = 30 * time.Second
)

// NeedsJar reports whether a check has failed because the jar is missing or too old.
func (c Check) NeedsJar() bool {
	return c.Outcome == Failed && (c.Name == checkJarName || c.Cause.Reason == cause.IncompatibleAgent)
}

// DownloadJar gets and checks the controller's agent.jar, by Java's route. It writes nothing.
func DownloadJar(ctx context.Context, agent *spec.Agent) (jar []byte, check Check) {
	p := prober{agent: agent, routes: route.New(agent)}
	began := time.Now()
	why := p.routes.Unknown
	if len(agent.Roots()) == 0 {
		why = "the agent has no URL"
	}
	if why != "" {
		return nil, result(checkJarName, began, "", cause.Invalid(cause.Problem{
			What: fmt.Sprintf("%s is missing or too old, and LAUNCHER_FETCH_JAR cannot take Java's route: %s",
				agent.Java.Jar.Value, why),
			Fix: "use an image with a recent agent.jar",
		}))
	}
	for _, root := range agent.Roots() {
		jar, check = p.downloadJar(ctx, root)
		if check.Outcome == Passed {
			break
		}
	}
	return jar, check
}

func (p prober) downloadJar(ctx context.Context, root spec.URL) ([]byte, Check) {
	began := time.Now()
	failed := func(c cause.Cause) Check { return result(checkJarName, began, "", c) }
	r := p.firstRequest(root)
	r.page = explain.JarPage
	answer, failure := p.fetch(ctx, r, jarTimeout)
	switch {
	case failure.Failed():
		return nil, failed(failure)
	case answer.Code >= http.StatusInternalServerError:
		return nil, failed(explain.Status(r.target, answer.Answer))
	case answer.Code != http.StatusOK:
		return nil, failed(explain.NotAJar(r.target, answer.Answer, ""))
	}
	jar := []byte(answer.body)
	version, err := spec.CheckJar(jar)
	if len(jar) > jarLimit {
		err = errors.New("it has more than 16 MiB")
	}
	if err != nil {
		return nil, failed(explain.NotAJar(r.target, answer.Answer, err.Error()))
	}
	return jar, result(checkJarName, began, fmt.Sprintf("%s%s has remoting %s", root, r.page, version), cause.Cause{})
}
