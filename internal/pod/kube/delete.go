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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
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

// DeletionStatus asks whether the pod is being deleted. The pod is nil if it is gone.
//
// A pod that is terminating keeps its own grace period, and any other echoes the one in the request.
func (c *Client) DeletionStatus(ctx context.Context) (record.DeletionStatus, *policy.Pod, error) {
	const echo = 9999999
	status := record.DeletionStatus{Status: record.NotTerminating, AskedAt: time.Now()}
	var date time.Time
	pod, err := c.dryRun(context.WithValue(ctx, dateKey{}, &date), new(int64(echo)))
	// A token ends with its pod. But it also ends because the kubelet does not renew it while the pod terminates.
	tokenRevoked := statusOf(err) == http.StatusUnauthorized && !c.account.tokenExpired(date)
	if errors.Is(err, ErrGone) || tokenRevoked {
		status.Status = record.Gone
		return status, nil, nil
	}
	if err != nil {
		return record.DeletionStatus{}, nil, err
	}
	grace, deadline := pod.Metadata.DeletionGracePeriodSeconds, pod.Metadata.DeletionTimestamp
	if grace != nil && *grace != echo && deadline != nil {
		status.Status = record.Terminating
		status.Deadline = deadline.Add(clockOffset(status.AskedAt, time.Now(), date))
		status.Grace = time.Duration(*grace) * time.Second
	}
	return status, pod, nil
}

// clockOffset returns how far the node's clock is ahead of the API server's, at the least.
// date is the server's time between asked and answered, without the fraction of a second.
func clockOffset(asked, answered, date time.Time) time.Duration {
	switch {
	case date.IsZero():
		return 0
	case answered.Before(date):
		return answered.Sub(date)
	}
	return max(asked.Sub(date)-time.Second, 0)
}

func (c *Client) dryRun(ctx context.Context, grace *int64) (*policy.Pod, error) {
	options := metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}, GracePeriodSeconds: grace}
	answer, err := c.delete(ctx, types.UID(c.Pod.UID), options)
	if err != nil {
		return nil, err
	}
	var pod policy.Pod
	if err := json.Unmarshal(answer, &pod); err != nil {
		return nil, fmt.Errorf("cannot read the API server's answer: %w", err)
	}
	if pod.Kind != "Pod" {
		return nil, errors.New("the API server's answer is no Pod")
	}
	return &pod, nil
}

// Delete makes one attempt to delete the pod that DryRun has returned.
func (c *Client) Delete(ctx context.Context, pod *policy.Pod) error {
	var options metav1.DeleteOptions
	if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil && *grace == 0 {
		options.GracePeriodSeconds = new(int64(minimumGrace))
	}
	_, err := c.delete(ctx, types.UID(cmp.Or(c.Pod.UID, pod.Metadata.UID)), options)
	return err
}

func (c *Client) delete(ctx context.Context, uid types.UID, options metav1.DeleteOptions) ([]byte, error) {
	options.Kind = "DeleteOptions"
	if uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: &uid}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := send(ctx, c, c.rest.Delete().Resource("pods").Name(c.Pod.Name), deleteOptions{"v1", options})
	if code := statusOf(err); code == http.StatusNotFound || code == http.StatusConflict {
		return nil, ErrGone
	}
	switch codeOf(err) {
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

// Transient reports whether another attempt may succeed.
func Transient(err error) bool {
	if errors.Is(err, ErrGone) || Hint(err) != "" {
		return false
	}
	switch code := codeOf(err); code {
	case 0, http.StatusTooManyRequests, http.StatusRequestTimeout:
		return true
	case http.StatusNotFound: // it is a proxy's
		return true
	default:
		return code >= http.StatusInternalServerError
	}
}
