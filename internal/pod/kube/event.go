package kube

import (
	"context"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
)

const (
	eventTimeout = 2 * time.Second
	nameLimit    = 253
)

// event is a core/v1 Event. In this older form its message has no limit of 1 KiB.
type event struct {
	metav1.TypeMeta
	Metadata       metav1.ObjectMeta `json:"metadata"`
	InvolvedObject reference         `json:"involvedObject"`
	Type           string            `json:"type"`
	Reason         string            `json:"reason"`
	Message        string            `json:"message"`
	Count          int               `json:"count"`
	FirstTimestamp metav1.Time       `json:"firstTimestamp"`
	LastTimestamp  metav1.Time       `json:"lastTimestamp"`
	Source         struct {
		Component string `json:"component"`
	} `json:"source"`
}

type reference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
}

// Report posts a failure as a Warning Event on the pod. It tries again only if
// the server says when to. Reports with the same id make one Event, whichever launchers send them.
func (c *Client) Report(ctx context.Context, id string, failure cause.Cause) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	for {
		err := c.post(ctx, id, failure)
		if pause := RetryAfter(err); pause == 0 || !retry.Sleep(ctx, pause) {
			return err
		}
	}
}

func (c *Client) post(ctx context.Context, id string, failure cause.Cause) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	pod, now := c.Pod, metav1.Now()
	prefix := strings.TrimRight(pod.Name[:min(len(pod.Name), nameLimit-len(id)-1)], ".-")
	e := event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}, Type: "Warning", Count: 1, FirstTimestamp: now, LastTimestamp: now,
		Metadata:       metav1.ObjectMeta{Namespace: pod.Namespace, Name: prefix + "." + id},
		InvolvedObject: reference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Reason:         string(failure.Reason), Message: failure.Message,
	}
	if failure.Hint != "" {
		e.Message += " (hint: " + failure.Hint + ")"
	}
	e.Source.Component = "jnlp-launcher"
	_, err := send(ctx, c, c.rest.Post().Resource("events"), e)
	switch codeOf(err) {
	case http.StatusConflict:
		return nil
	case http.StatusForbidden:
		return &HintedError{err, "give the pod a service account that may create events, as deploy/ does"}
	}
	return err
}
