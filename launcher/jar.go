package launcher

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/agent/spec"
	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/preflight"
)

const fetchedJarName = ".jnlp-launcher-agent.jar"

// fetchJar replaces the agent by one that runs the controller's jar. The image's own is left alone.
func (s *supervisor) fetchJar(ctx context.Context) cause.Cause {
	agent := s.agent.Load()
	jar, check := preflight.DownloadJar(ctx, agent)
	if check.Cause.Failed() {
		return check.Cause
	}
	var err error
	for _, dir := range []string{os.TempDir(), agent.WorkDir.Value} { // the root file system may be read-only
		path, _ := filepath.Abs(filepath.Join(dir, fetchedJarName))
		if err = files.Replace(path, bytes.NewReader(jar), 0o644); err == nil {
			s.log.Info().Msg("using the controller's jar: " + check.Detail)
			s.agent.Store(agent.WithJar(spec.Setting{Value: path, Source: "LAUNCHER_FETCH_JAR"}))
			s.needsJar.Store(false)
			return cause.Cause{}
		}
	}
	return cause.Cause{
		Reason: cause.WorkDirUnusable, Message: fmt.Sprintf("cannot keep the controller's jar in %s or in the work directory: %v", os.TempDir(), files.WithoutPath(err)),
		Hint: "mount a writable volume such as an emptyDir at one of them",
	}
}
