// Package server answers the API server's admission requests. It never refuses a pod.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/policy"
)

// Server serves /mutate, /healthz and /readyz.
type Server struct {
	*http.ServeMux
	policy   atomic.Pointer[policy.Policy]
	notReady atomic.Bool
	log      *slog.Logger
}

// New returns a server that is ready.
func New(p *policy.Policy, log *slog.Logger) *Server {
	s := &Server{ServeMux: http.NewServeMux(), log: log}
	s.SetPolicy(p)
	s.Handle("POST /mutate", Limit(http.HandlerFunc(s.mutate), log))
	s.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	s.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.notReady.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	return s
}

// SetPolicy replaces the policy for later requests.
func (s *Server) SetPolicy(p *policy.Policy) {
	s.policy.Store(p)
}

// SetReady sets the answer of /readyz.
func (s *Server) SetReady(ready bool) {
	s.notReady.Store(!ready)
}

// mutate answers one AdmissionReview.
// A request that cannot be read gets an HTTP error. With failurePolicy Ignore, the API server then admits the pod.
func (s *Server) mutate(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	err := json.NewDecoder(r.Body).Decode(&review)
	if err == nil && review.Request == nil {
		err = errors.New("the review holds no request")
	}
	if err != nil {
		s.log.Warn("cannot read a request", "error", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	request := review.Request
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	patch, err := s.patchFor(r.Context(), request)
	if err != nil {
		s.log.Error("the pod is admitted without the launcher",
			"namespace", request.Namespace, "pod", request.Name, "error", err)
		response.Warnings = []string{"jnlp-webhook has not injected this pod: see its log"}
	}
	if patch != nil {
		patchType := admissionv1.PatchTypeJSONPatch
		response.PatchType = &patchType
		response.Patch = patch
	}

	w.Header().Set("Content-Type", "application/json")
	answer := admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		s.log.Warn("cannot answer a request", "error", err)
	}
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patchFor returns the JSON patch that the policy asks for, or nil.
// If the policy fails, the patch has what its earlier mutations have changed, as in the API server.
func (s *Server) patchFor(ctx context.Context, request *admissionv1.AdmissionRequest) ([]byte, error) {
	if request.Operation != admissionv1.Create || request.Kind.Kind != "Pod" {
		return nil, nil
	}
	before := &unstructured.Unstructured{}
	if err := before.UnmarshalJSON(request.Object.Raw); err != nil {
		// The decoder's error quotes the pod, which holds the agent's secret.
		return nil, errors.New("the request holds no valid pod")
	}
	after, failure := s.policy.Load().Apply(ctx, before)
	if failure != nil {
		failure = fmt.Errorf("the policy has failed: %w", failure)
	}

	var patch []operation
	for _, field := range []string{"metadata", "spec"} {
		if !reflect.DeepEqual(before.Object[field], after.Object[field]) {
			patch = append(patch, operation{Op: "add", Path: "/" + field, Value: after.Object[field]})
		}
	}
	if patch == nil {
		return nil, failure
	}
	encoded, err := json.Marshal(patch)
	return encoded, errors.Join(failure, err)
}
