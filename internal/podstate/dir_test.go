package podstate

import (
	"os"
	"testing"

	"github.com/jnlp-launcher/jnlp-launcher/internal/proc"
)

func TestPodKey(t *testing.T) {
	t.Parallel()
	const ours, theirs = "11111111-2222-4333-8444-555555555555", "99999999-2222-4333-8444-555555555555"
	hostname, _ := os.Hostname()
	for want, info := range map[string]string{
		ours: "1 0 8:1 /pods/" + ours + "/etc-hosts /etc/hosts rw - ext4 /dev/sda1 rw\n" +
			"2 0 8:1 /pods/" + theirs + "/volumes/x /host/x rw - ext4 /dev/sda1 rw\n",
		theirs: "1 0 8:1 /var/lib/kubelet/pods/" + theirs + "/volumes/kubernetes.io~empty-dir/w /w rw - ext4 /dev/sda1 rw\n" +
			"2 0 8:1 /var/lib/kubelet/pods/" + ours + "/volumes/x /var/lib/kubelet/pods/" + ours + "/volume-subpaths/x rw - ext4 /dev/sda1 rw\n",
		hostname: "1 0 8:1 /var/lib/docker/containers/abc/hosts /etc/hosts rw - ext4 /dev/sda1 rw\n",
	} {
		if got := podKey(proc.ParseMounts(info)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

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
	want := Peer{Role: Agent, ID: "0123456789abcdef", Readable: true, Record: Record{
		Phase: Cleaned, SelfDelete: "never", KindCleanup: "off", HasToken: true, Link: Connected, MemoryLimit: 7,
	}}
	want.Verdict.Reason, want.Verdict.Message, want.Verdict.Hint, want.Verdict.Status = "AgentCrashed", "m", "h", 137
	if got := store.Peers(); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}
