package hooks

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/cause"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
)

// RunStart runs the start hooks, one at a time, and returns the first failure.
// It tells progress what to blame if the time runs out now.
func (r Runner) RunStart(ctx context.Context, progress func(cause.Cause)) cause.Cause {
	listing := ListStart(r.Settings)
	for _, skipped := range listing.Skipped {
		r.Log.Info().Msg("no start hook: " + skipped)
	}
	if len(listing.Faults) > 0 {
		const hint = "correct the file's mode, or LAUNCHER_START_HOOKS_DIR"
		return cause.Cause{Reason: cause.StartHookFailed, Message: listing.Faults[0], Hint: hint}
	}
	for _, hook := range listing.Hooks {
		if c := r.start(ctx, hook, progress); c.Failed() {
			return c
		}
	}
	return cause.Cause{}
}

func (r Runner) start(ctx context.Context, hook Hook, progress func(cause.Cause)) cause.Cause {
	var last atomic.Pointer[string]
	failure := func(what, hint string) cause.Cause {
		message := fmt.Sprintf("the start hook %s %s", text.Excerpt(hook.Name), what)
		if line := last.Load(); line != nil {
			message += "; its last line: " + text.Excerpt(r.Log.Redact(cause.Cause{Message: *line}).Message)
		}
		return cause.Cause{Reason: cause.StartHookFailed, Message: message, Hint: hint}
	}
	running := func() { progress(failure("has not finished", "make it faster, or raise LAUNCHER_START_TIMEOUT")) }
	running()

	began := time.Now()
	var over atomic.Bool // a daemon that the hook has started may write on
	code, err := r.execute(ctx, hook, r.Env, func(line string) {
		if text.Trim(line) != "" && !over.Load() {
			last.Store(&line)
			running()
		}
	})
	over.Store(true)
	const hint = "correct that hook, or take it out of LAUNCHER_START_HOOKS_DIR"
	switch {
	case err != nil:
		return failure(fmt.Sprintf("has failed: %v", err), hint)
	case code != 0:
		return failure(fmt.Sprintf("has failed with status %d", code), hint)
	}
	took := time.Since(began).Round(time.Millisecond)
	r.Log.Info().Hook(hook.Name).Seconds("seconds", took).Msgf("done in %s", took)
	return cause.Cause{}
}
