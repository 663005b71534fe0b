package launcher

import (
	"context"
	"time"
)

// withContext waits for work until ctx ends. It then leaves the work behind, and returns the zero value.
func withContext[T any](ctx context.Context, work func() T) (result T) {
	results := make(chan T, 1)
	go func() { results <- work() }()
	select {
	case result = <-results:
	case <-ctx.Done():
	}
	return result
}

// withTimeout is withContext for a time.
func withTimeout[T any](timeout time.Duration, work func() T) T {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return withContext(ctx, work)
}

// extend returns a context that ends some time after ctx does.
func extend(ctx context.Context, by time.Duration) (context.Context, func()) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return extended, func() {
		stop()
		cancel()
	}
}
