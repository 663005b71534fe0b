package policy_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/setting"
)

var (
	failure    = cause.Cause{Reason: cause.BadSecret}
	terminated = cause.Signalled(cause.SIGTERM)
	finished   = cause.Cause{Reason: cause.Finished}

	liveAgent   = record.Peer{Role: record.Agent, ID: "live", Alive: true, Readable: true}
	failedAgent = record.Peer{Role: record.Agent, ID: "failed", Readable: true, Record: record.Record{Phase: record.Cleaned, Verdict: failure}}
	sidecar     = record.Peer{Role: record.Sidecar, ID: "side", Alive: true, Readable: true, Record: record.Record{HasToken: true}}
)

func pod(t *testing.T, spec string) (pod *policy.Pod) {
	t.Helper()
	if err := json.Unmarshal([]byte(`{"spec":{`+spec+`}}`), &pod); err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestDecide(t *testing.T) {
	t.Parallel()
	type ending = policy.Ending
	const now, off = setting.KindNow, setting.KindOff
	watching := policy.Tracker{}.IgnoreDead(nil)
	silent := record.Peer{Role: record.Agent, ID: liveAgent.ID, Readable: true}
	native := pod(t, `"restartPolicy":"Never","initContainers":[{"name":"native"}]`)
	for name, c := range map[string]struct {
		policy.Situation
		clusters setting.KindCleanup
		event    cause.Reason
		deletion policy.Deletion
	}{
		"a finished agent":               {policy.Situation{Ending: ending{Cause: finished}}, now, "", policy.None},
		"a failed agent":                 {policy.Situation{Ending: ending{Cause: failure}}, now, cause.BadSecret, policy.Delete},
		"not the entrypoint":             {policy.Situation{Ending: ending{Cause: failure}, NotEntrypoint: true}, off, "", policy.None},
		"beside another agent":           {policy.Situation{Ending: ending{Cause: failure}, Peers: []record.Peer{liveAgent}}, off, cause.BadSecret, policy.KeepForAgent},
		"beside a sidecar":               {policy.Situation{Ending: ending{Cause: failure}, Published: true, Peers: []record.Peer{sidecar}}, now, cause.BadSecret, policy.LeaveToSidecar},
		"unseen by the sidecar":          {policy.Situation{Ending: ending{Cause: failure}, Peers: []record.Peer{sidecar}}, now, cause.BadSecret, policy.Delete},
		"in a pod that restarts":         {policy.Situation{Ending: ending{Cause: failure}, PodChecked: true, Pod: pod(t, `"restartPolicy":"Always"`)}, now, cause.BadSecret, policy.KeepProtected},
		"an eviction of Jenkins' pod":    {policy.Situation{Ending: ending{Cause: failure}, PodChecked: true, PodName: "a", AgentName: "a"}, now, cause.BadSecret, policy.Delete},
		"an eviction of another pod":     {policy.Situation{Ending: ending{Cause: failure}, PodChecked: true, PodName: "a-0", AgentName: "a"}, now, cause.BadSecret, policy.KeepProtected},
		"a replacement beside a sidecar": {policy.Situation{Ending: ending{Cause: failure, Replace: true}, Published: true, Peers: []record.Peer{sidecar}}, now, cause.BadSecret, policy.Delete},
		"a signal while a cause stands":  {policy.Situation{Ending: ending{Cause: terminated, LastFailure: failure}}, now, cause.BadSecret, policy.None},
		"with peers that are unknown":    {policy.Situation{Ending: ending{Cause: failure}, PeersUnknown: true}, off, cause.BadSecret, policy.KeepForAgent},
		"cleanup":                        {policy.Situation{Role: record.Cleanup, Peers: []record.Peer{liveAgent, failedAgent}}, now, "", policy.None},

		"a sidecar after a failure": {policy.Situation{Role: record.Sidecar, Tracker: watching, Peers: []record.Peer{failedAgent}}, now, cause.BadSecret, policy.Delete},
		"a failure before its start": {
			policy.Situation{Role: record.Sidecar, Tracker: watching.IgnoreDead([]record.Peer{failedAgent}), Peers: []record.Peer{failedAgent}}, now, "", policy.None,
		},
		"a command that exits during a build": {policy.Situation{Role: record.Sidecar, Ending: ending{Cause: finished}, Peers: []record.Peer{liveAgent}}, off, "", policy.None},
		"the same after a wipe":               {policy.Situation{Role: record.Sidecar, Ending: ending{Cause: finished}, Tracker: watching.Follow(liveAgent)}, off, "", policy.None},
		"a signal during a build":             {policy.Situation{Role: record.Sidecar, Ending: ending{Cause: terminated}, Signalled: true, Peers: []record.Peer{liveAgent}}, now, "", policy.None},
		"a restarted agent":                   {policy.Situation{Role: record.Sidecar, Ending: ending{Cause: failure}, Tracker: watching.Follow(failedAgent), Peers: []record.Peer{liveAgent}}, off, "", policy.None},
		"a lock that was seen held":           {policy.Situation{Role: record.Sidecar, Tracker: watching.Follow(liveAgent).Follow(silent)}, now, cause.AgentCrashed, policy.Delete},
		"a lock that was never held":          {policy.Situation{Role: record.Sidecar, Tracker: watching.Follow(silent)}, now, "", policy.None},
		"its own fault":                       {policy.Situation{Role: record.Sidecar, Ending: ending{Cause: failure, Misconfigured: true}, Tracker: watching, Peers: []record.Peer{failedAgent}}, off, "", policy.None},
		"a signalled native sidecar": {
			policy.Situation{Role: record.Sidecar, Ending: ending{Cause: terminated}, Tracker: watching.Follow(failedAgent), Container: "native", Pod: native}, now, cause.BadSecret, policy.Delete,
		},
		"a signalled ordinary sidecar": {
			policy.Situation{Role: record.Sidecar, Ending: ending{Cause: terminated}, Tracker: watching.Follow(failedAgent), Container: "dind", Pod: native}, now, cause.BadSecret, policy.None,
		},
	} {
		c.Role = cmp.Or(c.Role, record.Agent)
		c.Effective = policy.Choices{SelfDelete: setting.DeleteAuto, KindCleanup: now}
		if plan := policy.Decide(c.Situation); plan.Clusters != c.clusters || plan.Event.Cause.Reason != c.event || plan.Deletion != c.deletion || plan.Hooks == c.NotEntrypoint {
			t.Errorf("%s: %+v", name, plan)
		}
	}
}

func TestBudget(t *testing.T) {
	t.Parallel()
	b := policy.Budget{Start: time.Unix(0, 0), Total: 100 * time.Second}
	got := []int64{b.Cleanup().Unix(), b.LateRemoval().Unix(), b.Abandon().Unix(), b.Command(b.Cleanup()).Unix(), b.Kill().Unix()}
	if want := []int64{80, 90, 91, 95, 100}; !slices.Equal(got, want) {
		t.Errorf("deadlines %v, want %v", got, want)
	}
}

func TestProtected(t *testing.T) {
	t.Parallel()
	const never, rule = `"restartPolicy":"Never",`, `"restartPolicy":"Never","restartPolicyRules":[{"action":"Restart","exitCodes":`
	for _, c := range []struct {
		spec, container string
		want            bool
	}{
		{never + `"containers":[{"name":"jnlp","restartPolicy":"OnFailure"}]`, "jnlp", true},
		{never + `"containers":[{"name":"jnlp"},{"name":"db","restartPolicy":"Always"}]`, "jnlp", false},
		{never + `"containers":[{"name":"jnlp"},{"name":"db","restartPolicy":"Always"}]`, "", true},
		{never + `"containers":[{"name":"jnlp"}],"initContainers":[{"name":"native","restartPolicy":"Always"}]`, "", false},
		{`"restartPolicy":"Always","containers":[{"name":"jnlp","restartPolicy":"Never"}]`, "jnlp", false},
		{never + `"containers":[{"name":"jnlp",` + rule + `{"operator":"In","values":[77]}}]}]`, "jnlp", true},
		{never + `"containers":[{"name":"jnlp",` + rule + `{"operator":"In","values":[69]}}]}]`, "jnlp", false},
		{never + `"containers":[{"name":"jnlp",` + rule + `{"operator":"NotIn","values":[0]}}]}]`, "jnlp", true},
	} {
		if why := policy.Protected(pod(t, c.spec), setting.DeleteAuto, policy.Failure{Container: c.container, Cause: failure}); (why != "") != c.want {
			t.Errorf("%s for %q: %q", c.spec, c.container, why)
		}
	}
}
