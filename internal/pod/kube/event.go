package kube

import (
	"context"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/retry"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

const (
	eventTimeout  = 2 * time.Second
	nameLimit     = 253
	buildURLLimit = 1000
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

// newEvent returns an Event of the type Normal on the pod. buildURL is empty if it is not known.
func (c *Client) newEvent(name, reason, message, buildURL string) event {
	pod := c.Pod
	now := metav1.Now()
	e := event{
		TypeMeta:       metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		Metadata:       metav1.ObjectMeta{Namespace: pod.Namespace, Name: name},
		InvolvedObject: reference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           "Normal",
		Reason:         reason,
		Message:        message,
		Count:          1,
		FirstTimestamp: now,
		LastTimestamp:  now,
	}
	e.Source.Component = "jnlp-launcher"
	if buildURL != "" {
		buildURL = text.Line(buildURL, buildURLLimit)
		e.Message += " (build: " + buildURL + ")"
		e.Metadata.Annotations = map[string]string{"buildUrl": buildURL}
	}
	return e
}

// Report posts a failure as a Warning Event on the pod.
// Reports with the same id make one Event, whichever launchers send them.
func (c *Client) Report(ctx context.Context, id string, failure cause.Cause, buildURL string) error {
	prefix := strings.TrimRight(c.Pod.Name[:min(len(c.Pod.Name), nameLimit-len(id)-1)], ".-")
	message := failure.Message
	if failure.Hint != "" {
		message += " (hint: " + failure.Hint + ")"
	}
	e := c.newEvent(prefix+"."+id, string(failure.Reason), message, buildURL)
	e.Type = "Warning"
	return c.post(ctx, e)
}

// Note posts a Normal Event on the pod, unless any pod has posted one of that name.
func (c *Client) Note(ctx context.Context, name, reason, message, buildURL string) error {
	return c.post(ctx, c.newEvent(name, reason, message, buildURL))
}

// HasEvent reports whether an Event exists, by a dry run of creating it. That needs no permission to read Events.
func (c *Client) HasEvent(ctx context.Context, name string) (bool, error) {
	request := c.rest.Post().Param("dryRun", metav1.DryRunAll)
	return c.create(ctx, request, c.newEvent(name, "DryRun", "", ""))
}

// post tries again only if the server says when to.
func (c *Client) post(ctx context.Context, e event) error {
	ctx, cancel := context.WithTimeout(ctx, retryTimeout)
	defer cancel()
	for {
		_, err := c.create(ctx, c.rest.Post(), e)
		if pause := RetryAfter(err); pause == 0 || !retry.Sleep(ctx, pause) {
			return err
		}
	}
}

func (c *Client) create(ctx context.Context, request *rest.Request, e event) (existed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	_, err = send(ctx, c, request.Resource("events"), e)
	switch detailsOf(err).code {
	case http.StatusConflict:
		return true, nil
	case http.StatusForbidden:
		return false, withHint(err, "give the pod a service account that may create events, as deploy/ does")
	}
	return false, err
}
