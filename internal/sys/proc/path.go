package proc

import (
	"errors"
	"os/exec"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
)

// LookPath finds a program as a shell does, and says just why it cannot.
func LookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	return "", files.WithoutPath(errors.Unwrap(err))
}
