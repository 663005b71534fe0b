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

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/jnlp-launcher/jnlp-launcher/webhook/policy"
)

// MaxRequestBytes is the limit of a request. It is the API server's own limit of 3 MiB, with room for the envelope.
const MaxRequestBytes = 4 << 20

type handler struct {
	policy *policy.Policy
	log    *slog.Logger
}

// New returns a handler for /mutate and /healthz.
func New(p *policy.Policy, log *slog.Logger) http.Handler {
	h := handler{policy: p, log: log}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /mutate", h.mutate)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusOK)
	})
	return mux
}

// mutate answers one AdmissionReview.
// A request that cannot be read gets an HTTP error. With failurePolicy Ignore, the API server then admits the pod.
func (h handler) mutate(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, MaxRequestBytes)).Decode(&review)
	if err == nil && review.Request == nil {
		err = errors.New("the review holds no request")
	}
	if err != nil {
		h.log.Warn("cannot read a request", "error", err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	request := review.Request
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	patch, err := h.patchFor(r.Context(), request)
	if err != nil {
		h.log.Error("the pod is admitted unchanged", "namespace", request.Namespace, "pod", request.Name, "error", err)
		response.Warnings = []string{"jnlp-webhook has left this pod unchanged: see its log"}
	}
	if patch != nil {
		patchType := admissionv1.PatchTypeJSONPatch
		response.PatchType = &patchType
		response.Patch = patch
	}

	w.Header().Set("Content-Type", "application/json")
	answer := admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		h.log.Warn("cannot answer a request", "error", err)
	}
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patchFor returns the JSON patch that the policy asks for, or nil.
func (h handler) patchFor(ctx context.Context, request *admissionv1.AdmissionRequest) ([]byte, error) {
	if request.Operation != admissionv1.Create || request.Kind.Kind != "Pod" {
		return nil, nil
	}
	before := &unstructured.Unstructured{}
	if err := before.UnmarshalJSON(request.Object.Raw); err != nil {
		// The decoder's error quotes the pod, which holds the agent's secret.
		return nil, errors.New("the request holds no valid pod")
	}
	after, err := h.policy.Apply(ctx, before)
	if err != nil {
		return nil, fmt.Errorf("the policy has failed: %w", err)
	}

	var patch []operation
	for _, field := range []string{"metadata", "spec"} {
		if !reflect.DeepEqual(before.Object[field], after.Object[field]) {
			patch = append(patch, operation{Op: "add", Path: "/" + field, Value: after.Object[field]})
		}
	}
	if patch == nil {
		return nil, nil
	}
	return json.Marshal(patch)
}
