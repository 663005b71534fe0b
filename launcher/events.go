package launcher

import (
	"sync"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/policy"
)

// eventLife is less than the hour for which a cluster keeps an Event.
const eventLife = 30 * time.Minute

// eventPoster remembers which Events are posted, or on their way.
type eventPoster struct {
	mu    sync.Mutex
	posts map[string]*eventPost
}

type eventPost struct {
	began time.Time
	done  chan struct{}
	err   error // set before done is closed
}

// failed reports whether the post is over, and has failed.
func (p *eventPost) failed() bool {
	select {
	case <-p.done:
		return p.err != nil
	default:
		return false
	}
}

// postEvent posts a failure's Event beside all else, unless that is done. With
// again, a post that has failed is repeated. It ends soon after a signal.
func (l *launcher) postEvent(failure policy.Failure, again bool) *eventPost {
	e := &l.events
	e.mu.Lock()
	defer e.mu.Unlock()
	if post := e.posts[failure.ID]; post != nil && time.Since(post.began) < eventLife && (!again || !post.failed()) {
		return post
	}
	post := &eventPost{began: time.Now(), done: make(chan struct{})}
	if e.posts == nil {
		e.posts = map[string]*eventPost{}
	}
	e.posts[failure.ID] = post
	go func() {
		defer close(post.done)
		ctx, cancel := extend(l.init.Context(), policy.AfterSignal)
		defer cancel()
		client, err := l.account.Client()
		if err == nil {
			err = client.Report(ctx, failure.ID, l.log.Redact(failure.Cause))
		}
		post.err = err
	}()
	return post
}
