package kube

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// WriteTerminationMessage leaves a cause for the kubelet. Outside Kubernetes
// the default file does not exist, and is not made.
func WriteTerminationMessage(path string, c cause.Cause) error {
	flags := os.O_WRONLY | os.O_TRUNC | unix.O_NONBLOCK
	if path != config.DefaultTerminationLog {
		flags |= os.O_CREATE
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err == nil {
		defer file.Close()
		_, err = file.WriteString(c.TerminationMessage())
	}
	return files.WithoutPath(err)
}
