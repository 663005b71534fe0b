package kube

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
)

const (
	retryTimeout   = 15 * time.Second
	requestTimeout = 5 * time.Second
)

// deleteOptions is the body of a DELETE. Given a body, the API server ignores
// the query, so a dry run that is asked for there deletes the pod.
type deleteOptions struct {
	APIVersion string `json:"apiVersion"` // first, as in a manifest
	metav1.DeleteOptions
}

// eviction is a policy/v1 Eviction.
type eviction struct {
	metav1.TypeMeta
	Metadata      metav1.ObjectMeta    `json:"metadata"`
	DeleteOptions metav1.DeleteOptions `json:"deleteOptions"`
}

// DryRun shows whether the pod may delete itself, by one dry run of that.
// It returns the pod, with no permission to read pods. But a pod that may only evict itself gets nil.
func (c *Client) DryRun(ctx context.Context) (*policy.Pod, error) {
	return c.dryRun(ctx, nil)
}

// DeletionStatus asks whether the pod is being deleted. The pod is nil if the answer has none.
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
	if pod == nil {
		status.Status = record.Exists
		return status, nil, nil
	}
	grace := pod.Metadata.DeletionGracePeriodSeconds
	deadline := pod.Metadata.DeletionTimestamp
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
	answer, err := c.remove(ctx, c.Pod.UID, options)
	if err != nil || c.evicts.Load() {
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

// Delete makes one attempt to delete the pod. grace is nil for the pod's own grace period.
// uid counts if neither the token nor a variable has named one.
func (c *Client) Delete(ctx context.Context, uid string, grace *time.Duration) error {
	var options metav1.DeleteOptions
	if grace != nil {
		options.GracePeriodSeconds = new(int64(grace.Seconds()))
	}
	_, err := c.remove(ctx, cmp.Or(c.Pod.UID, uid), options)
	return err
}

// remove deletes the pod, or evicts it if that is forbidden.
func (c *Client) remove(ctx context.Context, uid string, options metav1.DeleteOptions) ([]byte, error) {
	options.Kind = "DeleteOptions"
	if uid != "" {
		options.Preconditions = &metav1.Preconditions{UID: new(types.UID(uid))}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !c.evicts.Load() {
		answer, err := send(ctx, c, c.rest.Delete().Resource("pods").Name(c.Pod.Name), deleteOptions{"v1", options})
		if statusOf(err) == http.StatusConflict {
			return nil, ErrGone // another pod has its name
		}
		if detailsOf(err).code != http.StatusForbidden {
			return answer, explainRemoval(err)
		}
	}
	err := c.evict(ctx, options)
	c.evicts.Store(err == nil)
	return nil, err
}

func (c *Client) evict(ctx context.Context, options metav1.DeleteOptions) error {
	request := c.rest.Post().Resource("pods").Name(c.Pod.Name).SubResource("eviction")
	for _, dryRun := range options.DryRun {
		request.Param("dryRun", dryRun) // admission looks only at the query
	}
	options.Kind = ""
	_, err := send(ctx, c, request, eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		Metadata:      metav1.ObjectMeta{Namespace: c.Pod.Namespace, Name: c.Pod.Name},
		DeleteOptions: options,
	})
	switch code := statusOf(err); {
	case code == 0:
	case code == http.StatusConflict && strings.Contains(err.Error(), "UID"):
		return ErrGone
	case strings.Contains(err.Error(), "disruption budget") || strings.Contains(err.Error(), "one PodDisruptionBudget"):
		return withHint(err, "a disruption budget covers this pod; install the chart with permissions=delete")
	}
	return explainRemoval(err)
}

func explainRemoval(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return ErrGone
	case detailsOf(err).code == http.StatusUnauthorized:
		return withHint(err, "a token ends with its pod, so the pod may be gone already; "+
			"otherwise project a token for the API server's own audience")
	case detailsOf(err).code == http.StatusForbidden:
		return withHint(err, "give the pod a service account that may evict it, as the chart and deploy/ do, "+
			"or set LAUNCHER_SELF_DELETE=never")
	case untrusted:
		return withHint(err, "ca.crt in LAUNCHER_SERVICE_ACCOUNT_DIR must be the cluster's own")
	}
	return err
}
