package kube_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
	"github.com/jnlp-launcher/jnlp-launcher/test/standin"
)

// connect returns a client of a stand-in API server. settings are the server's, as KEY=VALUE.
func connect(t *testing.T, settings string) (*kube.Client, *standin.APIServer) {
	t.Helper()
	server, err := standin.NewAPIServer()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	variables, err := server.Account(dir)
	for setting := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, server.Set(key, value))
	}
	client, clientErr := kube.Account{Dir: dir, Env: config.ParseEnv(variables)}.Client()
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	return client, server
}

func TestDeletionStatus(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]record.PodStatus{
		"":            record.NotTerminating,
		"deadline=1m": record.Terminating,
		"pods=404":    record.Gone,
		"pods=409":    record.Gone,
		"pods=401":    record.Gone,
		"pods=html":   "",
		"pods=403":    "",
		"pods=500":    "",
		"pods=flood":  "",

		"pods=403 evictions=201": record.Exists,
		"pods=403 evictions=404": record.Gone,
		"pods=403 evictions=401": record.Gone,
		"pods=403 evictions=409": "",
	} {
		client, server := connect(t, settings)
		status, _, err := client.DeletionStatus(t.Context())
		if status.Status != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q and %v, want %q", settings, status.Status, err, want)
		}
		if !strings.HasPrefix(server.Requests(), "DRYRUN ") {
			t.Errorf("%q: the request is %s", settings, server.Requests())
		}
	}
}

func TestTheDeadlineIsOnTheNodesClock(t *testing.T) {
	t.Parallel()
	for _, clock := range []string{"0s", "100s", "-100s"} {
		client, _ := connect(t, "deadline=120s grace=120 clock="+clock)
		status, _, err := client.DeletionStatus(t.Context())
		// Both of the server's times are cut to whole seconds.
		earliest, latest := status.AskedAt.Add(118*time.Second), time.Now().Add(121*time.Second)
		if err != nil || status.Deadline.Before(earliest) || status.Deadline.After(latest) {
			t.Errorf("with the server %s ahead, %s are left: %v", clock, status.Deadline.Sub(status.AskedAt), err)
		}
	}
}

func TestDeleteNamesTheUID(t *testing.T) {
	t.Parallel()
	const uid = `"preconditions":{"uid":"` + standin.PodUID + `"}`
	for settings, want := range map[string]string{
		"": `DELETE /api/v1/namespaces/ci/pods/agent-1 200 {"apiVersion":"v1","kind":"DeleteOptions","gracePeriodSeconds":0,` + uid,
		"pods=403 evictions=201": `EVICT /api/v1/namespaces/ci/pods/agent-1/eviction 201 {"kind":"Eviction","apiVersion":"policy/v1",` +
			`"metadata":{"name":"agent-1","namespace":"ci"},"deleteOptions":{"gracePeriodSeconds":0,` + uid,
	} {
		client, server := connect(t, settings)
		if err := client.Delete(t.Context(), "", new(time.Duration(0))); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(server.Requests(), want) {
			t.Errorf("the requests are\n%s", server.Requests())
		}
	}
}

func TestAPodThatMayOnlyEvictItselfAsksOnce(t *testing.T) {
	t.Parallel()
	client, server := connect(t, "pods=403 evictions=201")
	for range 3 {
		if pod, err := client.DryRun(t.Context()); pod != nil || err != nil {
			t.Fatal(pod, err)
		}
	}
	requests := server.Requests()
	if strings.Count(requests, "DRYRUN ") != 4 || strings.Count(requests, "/eviction 201") != 3 {
		t.Errorf("the requests are\n%s", requests)
	}
}

func TestADisruptionBudgetNamesTheValue(t *testing.T) {
	t.Parallel()
	client, _ := connect(t, "pods=403 evictions=budget")
	_, err := client.DryRun(t.Context())
	if kube.Transient(err) || !strings.Contains(kube.Hint(err), "permissions=delete") {
		t.Errorf("the error is %v, with the hint %q", err, kube.Hint(err))
	}
}

func TestWhichErrorsAreTransient(t *testing.T) {
	t.Parallel()
	for status, want := range map[string]bool{"500": true, "429": true, "html": true, "404": false, "403": false, "401": false} {
		client, _ := connect(t, "pods="+status)
		_, err := client.DryRun(t.Context())
		if err == nil || kube.Transient(err) != want || errors.Is(err, kube.ErrGone) != (status == "404") {
			t.Errorf("%s gives %v", status, err)
		}
	}
}

func TestReport(t *testing.T) {
	t.Parallel()
	failure := cause.Cause{Reason: cause.BadSecret, Message: `a "message"`, Hint: "a hint"}
	// With 409, another launcher has posted the same Event.
	for status, wantHint := range map[string]string{"201": "", "409": "", "403": "may create events"} {
		client, server := connect(t, "events="+status)
		err := client.Report(t.Context(), "id", failure, "http://jenkins/job/a/1/")
		if (err != nil) != (wantHint != "") || !strings.Contains(kube.Hint(err), wantHint) {
			t.Errorf("%s gives %v", status, err)
		}
		for _, want := range []string{`"name":"agent-1.id"`, `"reason":"BadSecret"`, `"message":"a \"message\" (hint: a hint) (build: http://jenkins/job/a/1/)"`} {
			if !strings.Contains(server.Requests(), want) {
				t.Errorf("%s is not in %s", want, server.Requests())
			}
		}
	}
}

func TestAnAccountThatCannotBeUsedSaysWhy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := config.Env{}
	expect := func(want string) {
		t.Helper()
		if _, err := (kube.Account{Dir: dir, Env: env}).Client(); !strings.Contains(kube.Hint(err), want) {
			t.Errorf("the error is %v, with the hint %q", err, kube.Hint(err))
		}
	}
	expect("outside Kubernetes")
	env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
	expect("mount a token")
	if err := os.WriteFile(dir+"/token", []byte("opaque"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("set POD_NAME")
	env["POD_NAME"], env["POD_NAMESPACE"] = "agent-1", "ci"
	expect("kube-root-ca.crt")
}
