package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

// A pod's containers may have different releases of the launcher, so this record must stay readable.
func TestTheStoredFormat(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir())
	dir, err := store.open(true)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	const stored = `{"phase":3,"selfDelete":"never","kindCleanup":"off","hasToken":true,"link":"connected","memoryLimit":7,"later":1,` +
		`"verdict":{"reason":"AgentCrashed","message":"m","hint":"h","status":137}}   `
	if err := os.WriteFile(dir.Name()+"/agent-0123456789abcdef", []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	want := record.Peer{Role: record.Agent, ID: "0123456789abcdef", Readable: true, Record: record.Record{
		Phase: record.Cleaned, SelfDelete: "never", KindCleanup: "off", HasToken: true, Link: record.Connected, MemoryLimit: 7,
	}}
	want.Verdict.Reason, want.Verdict.Message, want.Verdict.Hint, want.Verdict.Status = "AgentCrashed", "m", "h", 137
	if got := store.Peers(); len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v", got)
	}
}

func TestValuesOfALaterRelease(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir())
	member := store.Member(record.Agent, record.Record{Link: "migrating", Verdict: cause.Cause{Reason: "Evaporated", Message: "m"}})
	if err := member.Join(); err != nil {
		t.Fatal(err)
	}
	if line, connected := store.Status(); line != "migrating" || connected {
		t.Errorf("the status is %q", line)
	}
	member.Leave()
	if line, _ := store.Status(); line != "stopped: Evaporated: m" {
		t.Errorf("the status is %q", line)
	}
}

func TestThousandsOfDeadFiles(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir())
	join := func() {
		if err := store.Member(record.Agent, record.Record{Link: record.Connected}).Join(); err != nil {
			t.Fatal(err)
		}
	}
	agent := store.Member(record.Agent, record.Record{Link: record.Connected})
	if err := agent.Join(); err != nil {
		t.Fatal(err)
	}
	defer agent.Leave()
	for i := range 3000 {
		if err := os.WriteFile(fmt.Sprintf("%s/agent-%016x", filepath.Dir(agent.path), i), []byte(`{"phase":3}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if line, connected := store.Status(); !connected {
		t.Errorf("the status is %q", line)
	}
	if join(); len(store.Peers()) != keptDead+2 {
		t.Errorf("%d files are left", len(store.Peers()))
	}
}

func TestAWipedFileIsWrittenAgain(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir() + "/state")
	agent := store.Member(record.Agent, record.Record{Link: record.Connected})
	if err := agent.Join(); err != nil {
		t.Fatal(err)
	}
	defer agent.Leave()
	old := store.Await(store.Peers()[0], func(func() record.Peer) {
		if err := errors.Join(os.RemoveAll(store.dir), agent.Join()); err != nil {
			t.Fatal(err)
		}
	})
	if _, connected := store.Status(); !connected || old.Readable || old.ID == agent.ID() || len(agent.Others()) > 0 {
		t.Errorf("the old file reads as %+v, and the directory as %+v", old, store.Peers())
	}
}
