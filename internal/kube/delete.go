package kube

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

const (
	deleteTimeout  = 15 * time.Second
	requestTimeout = 5 * time.Second
	// With grace 0 the pod vanishes before its exit code and message are published.
	minimumGrace = 2
)

// ErrGone means that the pod has been deleted already, or has been replaced by
// another of the same name.
var ErrGone = errors.New("it is gone already")

// deleteOptions is the body of a DELETE. Given a body, the API server ignores
// the query, so a dry run that is asked for there deletes the pod.
type deleteOptions struct {
	APIVersion    string   `json:"apiVersion"`
	Kind          string   `json:"kind"`
	DryRun        []string `json:"dryRun,omitempty"`
	Grace         int      `json:"gracePeriodSeconds,omitempty"`
	Preconditions struct {
		UID string `json:"uid"`
	} `json:"preconditions,omitzero"`
}

// podObject has the few fields of a pod that matter here.
type podObject struct {
	Metadata struct {
		UID             string
		OwnerReferences []struct {
			Kind, Name string
			Controller bool
		}
	}
	Spec struct {
		RestartPolicy                 string
		TerminationGracePeriodSeconds *int
		InitContainers                []struct{ Name string }
	}
}

// KeepHint goes with Plan.Keep.
const KeepHint = "LAUNCHER_SELF_DELETE=always deletes it all the same"

// Plan is what a dry run has shown.
type Plan struct {
	// Keep says why the pod is to stay, if it is.
	Keep string
	// InitContainers has the pod's native sidecars, among others.
	InitContainers []string

	options deleteOptions
}

// Plan asks the API server, by one dry run, whether and how the pod can be deleted.
func (c *Client) Plan(ctx context.Context, policy config.SelfDelete) (Plan, error) {
	plan := Plan{options: deleteOptions{APIVersion: "v1", Kind: "DeleteOptions"}}
	plan.options.Preconditions.UID = c.Pod.UID
	dry := plan.options
	dry.DryRun = []string{"All"}
	answer, err := c.delete(ctx, dry)
	if err != nil {
		return plan, err
	}
	var pod podObject
	if err := json.Unmarshal(answer, &pod); err != nil {
		return plan, fmt.Errorf("cannot read the API server's answer: %w", err)
	}
	if c.Pod.UID == "" {
		plan.options.Preconditions.UID = pod.Metadata.UID
	}
	if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil && *grace == 0 {
		plan.options.Grace = minimumGrace
	}
	for _, container := range pod.Spec.InitContainers {
		plan.InitContainers = append(plan.InitContainers, container.Name)
	}
	if policy != config.DeleteAlways {
		plan.Keep = pod.managed()
	}
	return plan, nil
}

// managed says who else would bring the pod's containers back.
func (p podObject) managed() string {
	for _, owner := range p.Metadata.OwnerReferences {
		if owner.Controller {
			return fmt.Sprintf("%s %q controls it", owner.Kind, owner.Name)
		}
	}
	if p.Spec.RestartPolicy != "Never" {
		return fmt.Sprintf("its restartPolicy is %q", p.Spec.RestartPolicy)
	}
	return ""
}

// Delete deletes the pod, unless the plan is to keep it. It retries transient faults.
func (c *Client) Delete(ctx context.Context, policy config.SelfDelete) (Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, deleteTimeout)
	defer cancel()
	var plan Plan
	err := persist(ctx, func() (err error) {
		plan, err = c.Plan(ctx, policy)
		return err
	})
	if err != nil || plan.Keep != "" {
		return plan, err
	}
	return plan, persist(ctx, func() error {
		_, err := c.delete(ctx, plan.options)
		return err
	})
}

func (c *Client) delete(ctx context.Context, options deleteOptions) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := send(ctx, c, c.rest.Delete().Resource("pods").Name(c.Pod.Name), options)
	switch codeOf(err) {
	case http.StatusNotFound, http.StatusConflict:
		return nil, ErrGone
	case http.StatusUnauthorized:
		return nil, &Obstacle{err.Error(), "a token ends with its pod, so the pod may be gone already; otherwise project a token for the API server's own audience"}
	case http.StatusForbidden:
		return nil, &Obstacle{err.Error(), "give the pod a service account that may delete pods, as deploy/ does, or set LAUNCHER_SELF_DELETE=never"}
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, &Obstacle{err.Error(), "ca.crt in LAUNCHER_SERVICE_ACCOUNT_DIR must be the cluster's own"}
	}
	return answer, err
}

// persist retries the faults that may pass.
func persist(ctx context.Context, try func() error) error {
	return retry.Until(ctx, retry.Backoff(200*time.Millisecond, 2*time.Second), func() error {
		err := try()
		code := codeOf(err)
		transient := code == 0 || code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
		if !transient || errors.Is(err, ErrGone) || Hint(err) != "" {
			return backoff.Permanent(err)
		}
		return err
	})
}
