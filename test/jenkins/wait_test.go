//go:build jenkins

package jenkins

import (
	"errors"
	"testing"
	"time"
)

// patience is how long a case waits for a condition. It is longer than any limit of the launcher's or of Jenkins'.
func patience() time.Duration {
	if testing.Short() {
		return 10 * time.Minute
	}
	return 30 * time.Minute
}

// final is the error of a condition that can no longer come true.
type final struct {
	error
}

// until waits until a condition returns no error.
func until(condition func() error) error {
	for deadline := time.Now().Add(patience()); ; time.Sleep(500 * time.Millisecond) {
		err := condition()
		if err == nil || errors.As(err, &final{}) || time.Now().After(deadline) {
			return err
		}
	}
}
