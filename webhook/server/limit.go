package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// A pod takes up to some hundred times its size in memory while the policy runs.
// These limits keep that within the container's 128 MiB.
const (
	// MaxRequestBytes is the size of the largest request that is served.
	MaxRequestBytes = 256 << 10
	// LargeRequestBytes is the size above which only one request is served at a time, and none waits.
	LargeRequestBytes = 48 << 10
	// Workers is the number of other requests that are served at a time.
	Workers = 2
	// MaxWaiting is the number of those that may wait for their turn.
	MaxWaiting = 100
)

// The API server waits for 2 s.
const (
	waitTimeout = 1500 * time.Millisecond
	workTimeout = 2 * time.Second
)

// lane is a limit on the requests that are being served, and on those that wait for that.
type lane struct {
	present, served chan struct{}
}

func newLane(workers, waiting int) lane {
	return lane{present: make(chan struct{}, workers+waiting), served: make(chan struct{}, workers)}
}

// run calls serve when it is this request's turn. It returns false if that does not come in time.
func (l lane) run(ctx context.Context, serve func()) bool {
	select {
	case l.present <- struct{}{}:
		defer func() { <-l.present }()
	default:
		return false
	}
	select {
	case l.served <- struct{}{}:
		defer func() { <-l.served }()
		serve()
		return true
	case <-time.After(waitTimeout):
		return false
	case <-ctx.Done():
		return false
	}
}

// Limit bounds the memory and the time that next may use. Large pods never hold up the usual ones.
// Any other request gets an HTTP error, so the API server admits its pod as it is, and counts that in its metrics.
func Limit(next http.Handler, log *slog.Logger) http.Handler {
	usual := newLane(Workers, MaxWaiting)
	large := newLane(1, 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), workTimeout)
		defer cancel()
		pass := func(status int, reason string) {
			log.Warn("a pod is admitted unchanged", "reason", reason, "bytes", r.ContentLength)
			_, _ = io.Copy(io.Discard, r.Body) // so that the client can read the answer, and keep its connection
			http.Error(w, reason, status)
		}
		if r.ContentLength < 0 || r.ContentLength > MaxRequestBytes {
			pass(http.StatusRequestEntityTooLarge, "the request is too large, or does not state its length")
			return
		}
		chosen := usual
		if r.ContentLength > LargeRequestBytes {
			chosen = large
		}
		if !chosen.run(ctx, func() { next.ServeHTTP(w, r.WithContext(ctx)) }) {
			pass(http.StatusServiceUnavailable, "the webhook is busy")
		}
	})
}
