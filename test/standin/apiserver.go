package standin

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The pod that an APIServer's token is bound to.
const (
	Namespace = "ci"
	PodUID    = "11111111-2222-4333-8444-555555555555"
)

// APIServer imitates the requests that the launcher makes of Kubernetes.
type APIServer struct {
	*knobs
	Address string

	cert  Certificate
	token string

	deadlines sync.Map // from the setting to its time
}

// NewAPIServer starts a server on a free loopback port, which lives as long as the process.
func NewAPIServer() (*APIServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	claims := fmt.Sprintf(`{"kubernetes.io":{"namespace":%q,"pod":{"name":%q,"uid":%q}}}`, Namespace, Name, PodUID)
	s := &APIServer{
		Address: listener.Addr().String(), cert: NewCertificate("127.0.0.1"),
		token: "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln",
		knobs: newKnobs(map[string]string{
			"restart": "Never", "owner": "", "containers": "[]", "grace": "30",
			"deadline": "",                     // a duration: the pod is terminating, and that much of its grace period is left at the next request
			"pods":     "200", "events": "201", // statuses, "hang", "flood" or "html" (a proxy's 404), for one request after another
			"evictions": "403", // the same, or "budget"
			// An earlier pod has posted the Events of the last "failing" minutes whose names end in "kind".
			"failing": "0s", "kind": "2",
			"latency": "0s", // the time for each answer
			"clock":   "0s", // how far the server's clock is ahead
		}),
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serve), ErrorLog: log.New(io.Discard, "", 0)} //nolint:gosec // tests need it to hang
	go func() { _ = server.Serve(tls.NewListener(listener, s.cert.server())) }()
	return s, nil
}

// Account writes a service account's folder, and returns the variables that go with it.
func (s *APIServer) Account(dir string) ([]string, error) {
	host, port, _ := net.SplitHostPort(s.Address)
	return []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port, "LAUNCHER_SERVICE_ACCOUNT_DIR=" + dir}, errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "token"), []byte(s.token), 0o644),
		os.WriteFile(filepath.Join(dir, "ca.crt"), s.cert.Cert, 0o644),
		os.WriteFile(filepath.Join(dir, "namespace"), []byte(Namespace), 0o644))
}

func (s *APIServer) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	resource, dry := "pods", strings.Contains(string(body), `"dryRun":["All"]`)
	verb := r.Method
	switch {
	case strings.HasSuffix(r.URL.Path, "/eviction"):
		resource, verb = "evictions", "EVICT"
	case r.Method == http.MethodPost:
		resource = "events"
		dry = r.URL.Query().Has("dryRun")
	}
	status := s.next(resource)
	if resource == "events" && status == "201" && s.hasEvent(body) {
		status = "409"
	}
	if r.Header.Get("Authorization") != "Bearer "+s.token && r.Header.Get("Authorization") != "Bearer opaque" {
		status = "401"
	}
	if dry {
		verb = "DRYRUN"
	}
	s.record(fmt.Sprintf("%s %s %s %s", verb, r.URL.Path, status, body))
	time.Sleep(s.duration("latency"))
	w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Warning", `299 - "from a newer server"`)
	switch code, _ := strconv.Atoi(status); {
	case status == "hang":
		<-r.Context().Done()
	case status == "html":
		http.Error(w, "<html>404 Not Found</html>", http.StatusNotFound)
	case status == "budget":
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"kind":"Status","code":429,`+
			`"message":"Cannot evict pod as it would violate the pod's disruption budget."}`)
	case resource == "evictions" && code == http.StatusCreated:
		w.WriteHeader(code)
		_, _ = io.WriteString(w, `{"kind":"Status","status":"Success","code":201}`)
	case status == "flood":
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat(" ", 64<<10))
		}
	case code >= 300:
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"kind":"Status","code":%d,"message":"%s: %s\u001b[2J"}`, code, resource, http.StatusText(code))
	default:
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"kind":"Pod","fromTheFuture":{"a":[1]},"metadata":{%s"annotations":{"buildUrl":"http://jenkins/job/a/1/"},"uid":%q,"ownerReferences":[{"kind":%q,"name":"x","controller":%t,"new":1}]},`+
			`"spec":{"restartPolicy":%q,"terminationGracePeriodSeconds":%s,"initContainers":[{"name":"native"}],"containers":%s,"quantumPolicy":"Entangled"}}`,
			s.deletion(body), PodUID, s.get("owner"), s.get("owner") != "", s.get("restart"), s.get("grace"), s.get("containers"))
	}
}

// hasEvent reports whether an earlier pod has posted an Event with the name in a request.
func (s *APIServer) hasEvent(request []byte) bool {
	var event struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(request, &event) // a name that is missing matches nothing
	parts := strings.Split(event.Metadata.Name, ".")
	if len(parts) != 4 || parts[0] != "jnlp-launcher" || parts[3] != s.get("kind") {
		return false
	}
	minute, _ := strconv.ParseInt(parts[2], 10, 64)
	return time.Since(time.Unix(minute*60, 0)) < s.duration("failing")
}

// deletion returns the fields that show why a pod is being deleted: a deletion that is under way, or this request.
func (s *APIServer) deletion(request []byte) string {
	var options struct{ GracePeriodSeconds int64 }
	_ = json.Unmarshal(request, &options) // an Event has no such field
	grace, at := fmt.Sprint(options.GracePeriodSeconds), s.now().Add(time.Duration(options.GracePeriodSeconds)*time.Second)
	if left, err := time.ParseDuration(s.get("deadline")); err == nil {
		first, _ := s.deadlines.LoadOrStore(left, s.now().Add(left))
		grace, at = s.get("grace"), first.(time.Time)
	}
	return fmt.Sprintf(`"deletionGracePeriodSeconds":%s,"deletionTimestamp":%q,`, grace, at.UTC().Format(time.RFC3339))
}

func (s *APIServer) duration(key string) time.Duration {
	d, _ := time.ParseDuration(s.get(key))
	return d
}

func (s *APIServer) now() time.Time {
	return time.Now().Add(s.duration("clock"))
}
