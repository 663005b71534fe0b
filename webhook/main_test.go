package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/client-go/util/cert"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/charttest"
	"github.com/jnlp-launcher/jnlp-launcher/webhook/server"
)

// webhook is the built program, running as a process with the chart's policy.
type webhook struct {
	process *exec.Cmd
	log     *bufio.Scanner
	dir     string
	url     string
	client  *http.Client
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB) *webhook {
	t.Helper()
	w := &webhook{dir: t.TempDir()}
	binary := filepath.Join(w.dir, "jnlp-webhook")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	policyFile := filepath.Join(w.dir, "policy.yaml")
	check(t, os.WriteFile(policyFile, charttest.Policy(t, ""), 0o600))
	w.renewCertificate(t)

	w.process = exec.Command(binary, "-listen=127.0.0.1:0", "-policy="+policyFile, "-tls-dir="+w.dir, "-shutdown-delay=1h")
	w.process.Env = append(os.Environ(), "GOMEMLIMIT=96MiB") // as in the chart
	stderr, err := w.process.StderrPipe()
	check(t, err)
	check(t, w.process.Start())
	t.Cleanup(func() {
		_ = w.process.Process.Kill()
		_ = w.process.Wait()
	})
	w.log = bufio.NewScanner(stderr)
	var serving struct{ Address string }
	check(t, json.Unmarshal([]byte(w.awaitLog(t, "serving")), &serving))
	w.url = "https://" + serving.Address + "/mutate"
	return w
}

func (w *webhook) awaitLog(t testing.TB, text string) string {
	t.Helper()
	for w.log.Scan() {
		if strings.Contains(w.log.Text(), text) {
			return w.log.Text()
		}
	}
	t.Fatalf("the log has ended without %q", text)
	return ""
}

// renewCertificate writes a new certificate. From then on the client trusts only that one.
func (w *webhook) renewCertificate(t testing.TB) {
	t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(w.dir, "tls.crt"), certificate, 0o600))
	check(t, os.WriteFile(filepath.Join(w.dir, "tls.key"), key, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	w.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func (w *webhook) post(t *testing.T, body string) (status int, answer []byte) {
	t.Helper()
	response, err := w.client.Post(w.url, "application/json", strings.NewReader(body))
	check(t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	check(t, err)
	return response.StatusCode, answer
}

// admit returns the pod as the API server would have it after the webhook's answer.
func (w *webhook) admit(t *testing.T, pod string) string {
	t.Helper()
	_, answer := w.post(t, fmt.Sprintf(`{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"request": {"uid": "7", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": %s}}`, pod))
	var review admissionv1.AdmissionReview
	check(t, json.NewDecoder(bytes.NewReader(answer)).Decode(&review))
	if review.Kind != "AdmissionReview" || review.Response.UID != "7" || !review.Response.Allowed {
		t.Fatalf("the pod is not admitted: %s", answer)
	}
	if review.Response.Patch == nil {
		return pod
	}
	patch, err := jsonpatch.DecodePatch(review.Response.Patch)
	check(t, err)
	patched, err := patch.Apply([]byte(pod))
	check(t, err)
	return string(patched)
}

const agentPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "build"}, "spec": {
	"laterField": {"size": 9007199254740993},
	"containers": [{"name": "jnlp", "image": "jenkins/inbound-agent", "laterList": [true], "env": [{"name": "JENKINS_SECRET"}]}]}}`

func TestTheWebhook(t *testing.T) {
	w := start(t)
	injects := func(t *testing.T) {
		t.Helper()
		pod := w.admit(t, agentPod)
		for _, want := range []string{"JENKINS_JAVA_BIN", `"laterField":{"size":9007199254740993}`, `"laterList":[true]`} {
			if !strings.Contains(pod, want) {
				t.Errorf("%s is not in %s", want, pod)
			}
		}
	}
	t.Run("injects, and keeps the fields of a later Kubernetes", injects)

	t.Run("admits what it cannot inject", func(t *testing.T) {
		for _, pod := range []string{
			`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "web"}]}}`,
			`{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": 7}}`,
			`{"apiVersion": "v1", "kind": "Pod"}`,
			`[]`,
			`null`,
		} {
			if got := w.admit(t, pod); got != pod {
				t.Errorf("%s has become %s", pod, got)
			}
		}
	})

	t.Run("goes on after a malformed or oversized request", func(t *testing.T) {
		oversized := `{"request": {"name": "` + strings.Repeat("a", 10*server.MaxRequestBytes) + `"}}`
		if status, answer := w.post(t, oversized); status != http.StatusRequestEntityTooLarge {
			t.Errorf("an oversized request gives %d: %s", status, answer)
		}
		for _, body := range []string{"", "{", "{}", "<html>"} {
			if status, answer := w.post(t, body); status != http.StatusBadRequest {
				t.Errorf("%.20q gives %d: %s", body, status, answer)
			}
		}
		injects(t)
	})

	t.Run("picks up a renewed certificate", func(t *testing.T) {
		w.renewCertificate(t)
		injects(t)
	})

	t.Run("goes on serving after SIGTERM", func(t *testing.T) {
		check(t, w.process.Process.Signal(syscall.SIGTERM))
		w.awaitLog(t, "shutting down")
		injects(t)
	})
}
