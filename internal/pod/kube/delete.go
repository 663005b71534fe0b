package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

const (
	retryTimeout   = 15 * time.Second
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
	APIVersion string `json:"apiVersion"` // first, as in a manifest
	metav1.DeleteOptions
}

// DryRun returns the pod, by one dry run of its deletion. So it needs no
// permission to read pods, and it shows whether the pod may delete itself.
func (c *Client) DryRun(ctx context.Context) (*policy.Pod, error) {
	return c.dryRun(ctx, nil)
}

// WhySignalled asks whether the pod is being deleted. A pod that is terminating
// keeps its own grace period, and any other echoes the one in the request.
func (c *Client) WhySignalled(ctx context.Context) (record.DeletionStatus, *policy.Pod, error) {
	const echo = 9999999
	answer := record.DeletionStatus{Status: record.NotTerminating, AskedAt: time.Now()}
	pod, err := c.dryRun(ctx, new(int64(echo)))
	// The kubelet may not renew the token of a pod that is terminating.
	if errors.Is(err, ErrGone) || codeOf(err) == http.StatusUnauthorized && !c.account.tokenExpired() {
		answer.Status = record.Gone
		return answer, nil, nil
	} else if err != nil {
		return record.DeletionStatus{}, nil, err
	}
	if grace, deadline := pod.Metadata.DeletionGracePeriodSeconds, pod.Metadata.DeletionTimestamp; grace != nil && *grace != echo && deadline != nil {
		answer.Status, answer.Deadline, answer.Grace = record.Terminating, *deadline, time.Duration(*grace)*time.Second
	}
	return answer, pod, nil
}

func (c *Client) dryRun(ctx context.Context, grace *int64) (*policy.Pod, error) {
	answer, err := c.delete(ctx, types.UID(c.Pod.UID), metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}, GracePeriodSeconds: grace})
	if err != nil {
		return nil, err
	}
	var pod policy.Pod
	if err := json.Unmarshal(answer, &pod); err != nil {
		return nil, fmt.Errorf("cannot read the API server's answer: %w", err)
	}
	return &pod, nil
}

// Delete deletes the pod if confirm, which sees the pod just before each attempt,
// agrees. It retries transient faults, and reports whether it has deleted the pod.
func (c *Client) Delete(ctx context.Context, confirm func(*policy.Pod) bool) (deleted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	var pod *policy.Pod
	err = retryTransient(ctx, func() (err error) {
		if pod == nil {
			pod, err = c.DryRun(ctx)
		}
		if err != nil || !confirm(pod) {
			return err
		}
		var options metav1.DeleteOptions
		if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil && *grace == 0 {
			options.GracePeriodSeconds = new(int64(minimumGrace))
		}
		_, err = c.delete(ctx, types.UID(cmp.Or(c.Pod.UID, pod.Metadata.UID)), options)
		deleted = err == nil
		return err
	})
	return deleted, err
}

func (c *Client) delete(ctx context.Context, uid types.UID, options metav1.DeleteOptions) ([]byte, error) {
	if options.Kind = "DeleteOptions"; uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: &uid}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := send(ctx, c, c.rest.Delete().Resource("pods").Name(c.Pod.Name), deleteOptions{"v1", options})
	switch codeOf(err) {
	case http.StatusNotFound, http.StatusConflict:
		return nil, ErrGone
	case http.StatusUnauthorized:
		return nil, &HintedError{err, "a token ends with its pod, so the pod may be gone already; otherwise project a token for the API server's own audience"}
	case http.StatusForbidden:
		return nil, &HintedError{err, "give the pod a service account that may delete pods, as deploy/ does, or set LAUNCHER_SELF_DELETE=never"}
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, &HintedError{err, "ca.crt in LAUNCHER_SERVICE_ACCOUNT_DIR must be the cluster's own"}
	}
	return answer, err
}

// retryTransient retries the faults that may pass.
func retryTransient(ctx context.Context, try func() error) error {
	return retry.Until(ctx, retry.Backoff(200*time.Millisecond, 2*time.Second), func() error {
		err := try()
		code := codeOf(err)
		transient := code == 0 || code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
		if !transient || errors.Is(err, ErrGone) || Hint(err) != "" {
			return backoff.Permanent(err)
		}
		retry.Sleep(ctx, RetryAfter(err))
		return err
	})
}
