package launcher

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// fetchedJarName is in the JVM's command line, so it lacks the word "launcher", which builds give to pkill.
const fetchedJarName = ".jnlp-agent.jar"

// repair replaces the agent's configuration by one that does not have a failure.
func (s *services) repair(ctx context.Context, failure cause.Cause, agent *spec.Agent) {
	if java := failure.Remedy.NewerJava; java != "" {
		s.results <- result{agent: agent.WithJava(java, failure.Message), event: event.Repaired{}}
		return
	}
	s.fetchJar(ctx, agent)
}

// fetchJar replaces the agent by one that runs the controller's jar. The image's own is left alone.
func (s *services) fetchJar(ctx context.Context, agent *spec.Agent) {
	jar, check := preflight.DownloadJar(ctx, agent)
	if check.Cause.Failed() {
		s.send(event.Repaired{Cause: check.Cause})
		return
	}
	path, err := keepJar(jar, agent)
	if err != nil {
		s.send(event.Repaired{Cause: cause.Cause{
			Reason: cause.WorkDirUnusable,
			Message: fmt.Sprintf("cannot keep the controller's jar in %s or in the work directory: %v",
				os.TempDir(), files.WithoutPath(err)),
			Hint: "mount a writable volume such as an emptyDir at one of them",
		}})
		return
	}
	s.log.Info().Msg("using the controller's jar: " + check.Detail)
	s.results <- result{
		agent: agent.WithJar(spec.Setting{Value: path, Source: "LAUNCHER_FETCH_JAR"}),
		event: event.Repaired{},
	}
}

// keepJar writes the jar to the temporary directory. If that is read-only, it takes the work directory.
func keepJar(jar []byte, agent *spec.Agent) (string, error) {
	path, err := writeJar(os.TempDir(), jar)
	if err == nil {
		return path, nil
	}
	if agent.WorkDir.Value != "" && !agent.NeedWorkDir {
		// Java would make it too.
		if err := os.MkdirAll(agent.WorkDir.Value, 0o777); err != nil {
			return "", err
		}
	}
	return writeJar(agent.WorkDir.Value, jar)
}

func writeJar(dir string, jar []byte) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, fetchedJarName))
	if err != nil {
		return "", err
	}
	return path, files.Replace(path, bytes.NewReader(jar), 0o644)
}
