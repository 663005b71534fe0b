package check

import (
	"path/filepath"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/usage"
	"github.com/jnlp-launcher/jnlp-launcher/internal/preflight"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sampler"
)

// fullVolume returns a warning if the volume of a directory is full, and nothing otherwise.
func fullVolume(dir string) preflight.Report {
	if dir == "" {
		return nil
	}
	volume := sampler.Volume(dir)
	if volume == nil {
		// Java makes a work directory that does not exist yet.
		volume = sampler.Volume(filepath.Dir(dir))
	}
	if volume == nil || !volume.Full() {
		return nil
	}
	return preflight.Report{warn("volume", usage.DescribeFull(*volume), report.Hint(record.DiskFull))}
}
