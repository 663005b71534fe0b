//go:build !amd64 && !arm64

package signals

import (
	"os"
	"os/signal"
	"syscall"
)

// receive cannot tell who has sent a signal on this architecture. Each counts as the runtime's.
func receive(signals []syscall.Signal, handle func(syscall.Signal, sender)) {
	for _, sig := range signals {
		if signal.Ignored(sig) {
			continue
		}
		// Each has a channel of its own, or a burst of SIGCHLD could crowd out SIGTERM.
		received := make(chan os.Signal, 1)
		signal.Notify(received, sig)
		go func() {
			for range received {
				handle(sig, outside)
			}
		}()
	}
}
