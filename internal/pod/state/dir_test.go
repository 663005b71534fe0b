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

var connected = record.Record{Link: record.Connected}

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
	own := record.Record{Link: "migrating", Verdict: cause.Cause{Reason: "Evaporated", Message: "m"}}
	member := store.Member(record.Agent)
	if err := member.Save(own); err != nil {
		t.Fatal(err)
	}
	if line, up := store.Status(); line != "migrating" || up {
		t.Errorf("the status is %q", line)
	}
	member.Leave(own)
	if line, _ := store.Status(); line != "stopped: Evaporated: m" {
		t.Errorf("the status is %q", line)
	}
}

func TestThousandsOfDeadFiles(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir())
	join := func() {
		if err := store.Member(record.Agent).Save(connected); err != nil {
			t.Fatal(err)
		}
	}
	agent := store.Member(record.Agent)
	if err := agent.Save(connected); err != nil {
		t.Fatal(err)
	}
	defer agent.Leave(connected)
	for i := range 3000 {
		if err := os.WriteFile(fmt.Sprintf("%s/agent-%016x", filepath.Dir(agent.path), i), []byte(`{"phase":3}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if line, up := store.Status(); !up {
		t.Errorf("the status is %q", line)
	}
	if join(); len(store.Peers()) != keptDead+2 {
		t.Errorf("%d files are left", len(store.Peers()))
	}
}

func TestAWipedFileIsWrittenAgain(t *testing.T) {
	t.Parallel()
	store := At(t.TempDir() + "/state")
	agent := store.Member(record.Agent)
	if err := agent.Save(connected); err != nil {
		t.Fatal(err)
	}
	defer agent.Leave(connected)
	old := store.Await(store.Peers()[0], func() {
		if err := errors.Join(os.RemoveAll(store.dir), agent.Save(connected)); err != nil {
			t.Fatal(err)
		}
	})
	others, _ := agent.Others()
	if _, up := store.Status(); !up || old.Readable || old.ID == agent.ID() || len(others) > 0 {
		t.Errorf("the old file reads as %+v, and the directory as %+v", old, store.Peers())
	}
}
