package launcher

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/pod/kube"
)

// request makes one request of the API server. Each has a timeout of its own.
func (s *services) request(send func(context.Context, *kube.Client) error) event.RequestError {
	if s.clientErr != nil {
		return event.RequestError{Message: s.clientErr.Error(), Hint: kube.Hint(s.clientErr), NoToken: true}
	}
	err := send(context.Background(), s.client)
	if err == nil {
		return event.RequestError{}
	}
	return event.RequestError{
		Message:    err.Error(),
		Hint:       kube.Hint(err),
		Gone:       errors.Is(err, kube.ErrGone),
		Transient:  kube.Transient(err),
		RetryAfter: kube.RetryAfter(err),
	}
}

func (s *services) readDeletionStatus() {
	var read event.DeletionStatusRead
	read.Err = s.request(func(ctx context.Context, client *kube.Client) (err error) {
		read.Status, read.Pod, err = client.DeletionStatus(ctx)
		return err
	})
	s.send(read)
}

func (s *services) readPod() {
	var read event.PodRead
	read.Err = s.request(func(ctx context.Context, client *kube.Client) (err error) {
		read.Pod, err = client.DryRun(ctx)
		return err
	})
	s.send(read)
}

func (s *services) deletePod(e effect.DeletePod) {
	err := s.request(func(ctx context.Context, client *kube.Client) error {
		return client.Delete(ctx, e.UID, e.Grace)
	})
	s.send(event.PodDeleted{Err: err})
}

func (s *services) postEvent(e effect.PostEvent) {
	err := s.request(func(ctx context.Context, client *kube.Client) error {
		return client.Report(ctx, e.ID, s.log.Redact(e.Cause), s.log.Clean(e.BuildURL))
	})
	s.send(event.Posted{ID: e.ID, Err: err})
}

func (s *services) postNamedEvent(e effect.PostNamedEvent) {
	err := s.request(func(ctx context.Context, client *kube.Client) error {
		return client.Note(ctx, e.Name, e.Reason, e.Message, s.log.Clean(s.settings.BuildURL))
	})
	if err.Failed() {
		s.log.Debug().Msgf("cannot post the Event %s: %s", e.Name, err.Message)
	}
}

func (s *services) checkEventName(e effect.CheckEventName) {
	var found event.NameChecked
	found.Err = s.request(func(ctx context.Context, client *kube.Client) (err error) {
		found.Exists, err = client.HasEvent(ctx, e.Name)
		return err
	})
	s.send(found)
}

func (s *services) writeTerminationMessage(e effect.WriteTerminationMessage) {
	path := s.settings.TerminationLog
	if err := kube.WriteTerminationMessage(path, s.log.Redact(e.Cause)); err != nil {
		level := zerolog.WarnLevel
		if path == config.DefaultTerminationLog {
			level = zerolog.DebugLevel // this may be no pod
		}
		s.log.At(level).Msgf("cannot write the termination message to %s (LAUNCHER_TERMINATION_LOG): %v", path, err)
	}
	s.send(event.TerminationMessageWritten{})
}
