package failures

import (
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/effect"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
)

// eventLife is less than the hour for which a cluster keeps an Event.
const eventLife = 30 * time.Minute

// Poster posts each Kubernetes Event once.
type Poster struct {
	// BuildURL goes into each Event. It is empty while it is not known.
	BuildURL string

	out   *effect.Queue
	posts map[string]post
}

type post struct {
	began   time.Time
	pending bool
	err     event.RequestError
}

// NewPoster returns a poster that has posted nothing.
func NewPoster(out *effect.Queue) *Poster {
	return &Poster{out: out, posts: map[string]post{}}
}

// Post posts a failure's Event, unless that has been tried.
func (p *Poster) Post(now time.Time, failure policy.Failure) {
	earlier, tried := p.posts[failure.ID]
	if !failure.Cause.Failed() || tried && now.Sub(earlier.began) < eventLife {
		return
	}
	p.posts[failure.ID] = post{began: now, pending: true}
	p.out.Add(effect.PostEvent{ID: failure.ID, Cause: failure.Cause, BuildURL: p.BuildURL})
}

// PostAgain is Post, but it also repeats an attempt that has failed.
func (p *Poster) PostAgain(now time.Time, failure policy.Failure) {
	if p.Err(failure.ID).Failed() {
		delete(p.posts, failure.ID)
	}
	p.Post(now, failure)
}

// OnPosted takes the result of an attempt.
func (p *Poster) OnPosted(e event.Posted) {
	p.posts[e.ID] = post{began: p.posts[e.ID].began, err: e.Err}
}

// Pending reports whether an Event is on its way.
func (p *Poster) Pending(id string) bool {
	return p.posts[id].pending
}

// Err returns why an Event could not be posted, if it could not.
func (p *Poster) Err(id string) event.RequestError {
	return p.posts[id].err
}
