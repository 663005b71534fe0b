package loop_test

import (
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

func TestAnAgentReadsASidecarOftenOnlyNearItsLimit(t *testing.T) {
	t.Parallel()
	for used, want := range map[int64]int{700: 4, 900: 20} {
		d := started(defaults())
		sidecar := record.Record{MemoryLimit: 1000, Usage: record.Usage{Memory: used}}
		d.peers = []record.Peer{{Role: record.Sidecar, ID: "b", Alive: true, Readable: true, Record: sidecar}}
		d.advance(5 * time.Second)
		d.readings = 0
		d.advance(20 * time.Second)
		if d.readings != want {
			t.Errorf("%d readings in 20 s at %d of 1000 bytes, not %d", d.readings, used, want)
		}
	}
}
