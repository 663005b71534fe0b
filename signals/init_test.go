package signals_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
	"github.com/jnlp-launcher/jnlp-launcher/test/rig"
)

type output struct {
	bytes.Buffer
	closed chan struct{}
}

func (o *output) Close() error {
	close(o.closed)
	return nil
}

// As PID 1 of a sandbox, with every child leaving orphans behind.
func TestNoStatusIsLostAmongOrphans(t *testing.T) {
	t.Parallel()
	if !rig.Sandbox(t) {
		return
	}
	in := signals.New()
	var running sync.WaitGroup
	for worker := range 8 {
		running.Go(func() {
			for want := worker; want < 256; want += 8 {
				out, script := &output{closed: make(chan struct{})}, fmt.Sprintf("(true &); (true &); echo %d; exit %[1]d", want)
				code, err := in.Run(t.Context(), signals.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}}, out)
				if <-out.closed; err != nil || code != want || out.String() != fmt.Sprintln(want) {
					t.Errorf("status %d, output %q and error %v; want %d", code, out.String(), err, want)
				}
			}
		})
	}
	running.Wait()
	if err := rig.Eventually(func() error {
		if left := slices.DeleteFunc(proc.All(), func(p proc.Process) bool { return p.PID == 1 }); len(left) > 0 {
			return fmt.Errorf("not reaped: %v", left)
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
}
