package hooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/logging"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/files"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/memfile"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/internal/text"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

// The largest script whose line ends are repaired, and the largest binary that
// runs without the execute bit. Both are copied into memory.
const (
	scriptLimit = 1 << 20
	binaryLimit = 64 << 20
)

// Runner runs hooks.
type Runner struct {
	Init     *signals.Init
	Log      *logging.Log
	Settings *config.Settings
	// Env is the container's environment, without the secret.
	Env config.Env
	// Mask, if it is set, changes each line of a hook before it is logged.
	Mask func(line string) string
}

// Run runs all hooks, one at a time, until ctx ends.
// It returns a message for each that has failed, has timed out or could not run.
func (r Runner) Run(ctx context.Context, reason string) (failures []string) {
	listing := List(r.Settings)
	for _, skipped := range listing.Skipped {
		r.Log.Info().Msg("no hook: " + skipped)
	}
	for _, fault := range listing.Faults {
		r.Log.Warn().Msg(fault)
		failures = append(failures, fault)
	}
	for _, hook := range listing.Hooks {
		if failure := r.one(ctx, hook, reason); failure != "" {
			failures = append(failures, fmt.Sprintf("hook %s: %s", text.Excerpt(hook.Name), failure))
		}
	}
	return failures
}

// one runs a hook, and logs how it has ended. It returns that for a hook that has failed.
func (r Runner) one(all context.Context, hook Hook, reason string) (failure string) {
	if all.Err() != nil {
		failure = "skipped, as no time is left"
		const hint = "shorten the hooks before it, or raise LAUNCHER_SHUTDOWN_TIMEOUT"
		r.Log.Warn().Hook(hook.Name).Hint(hint).Msg(failure)
		return failure
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(all, time.Duration(r.Settings.HookTimeout))
	defer cancel()
	deadline, _ := ctx.Deadline()
	// To timeout(1) and curl, 0 means no limit.
	seconds := strconv.Itoa(max(int(deadline.Sub(began).Seconds()), 1))
	env := config.ParseEnv(append(r.Env.Pairs(), "CLEANUP_REASON="+reason, "CLEANUP_SECONDS="+seconds))

	code, err := r.execute(ctx, hook, env, func(string) {})
	took := time.Since(began).Round(time.Millisecond)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		limit := "LAUNCHER_HOOK_TIMEOUT"
		if all.Err() != nil {
			limit = "LAUNCHER_SHUTDOWN_TIMEOUT"
		}
		failure = fmt.Sprintf("timed out, and was killed after %s", took)
		r.Log.Warn().Hook(hook.Name).Hint("make it faster, or raise " + limit).Msg(failure)
	case err != nil:
		failure = fmt.Sprintf("failed: %v", err)
		r.Log.Warn().Hook(hook.Name).Msg(failure)
	case code != 0:
		failure = fmt.Sprintf("failed with status %d after %s", code, took)
		r.Log.Warn().Hook(hook.Name).Int("exitCode", code).Seconds("seconds", took).Msg(failure)
	default:
		r.Log.Info().Hook(hook.Name).Seconds("seconds", took).Msgf("done in %s", took)
	}
	return failure
}

// execute logs each line of the hook, and shows it to see.
func (r Runner) execute(ctx context.Context, hook Hook, env config.Env, see func(line string)) (int, error) {
	if missing := hook.Missing(); missing != "" {
		return 0, fmt.Errorf("it needs %s, which this container does not have", missing)
	}
	args := slices.Clone(hook.interpreter)
	if hook.path != "" {
		path := hook.path
		if repaired := hook.repaired(); repaired != nil {
			file, err := memfile.New(hook.Name, repaired)
			if err != nil {
				return 0, err
			}
			defer file.Close()
			path = file.Path
		}
		args = append(args, path)
	}
	program := args[0]
	if found, err := proc.LookPath(program); err == nil { // as in "#!bash"
		program = found
	}
	output := r.Log.Lines(func(line string) {
		if r.Mask != nil {
			line = r.Mask(line)
		}
		r.Log.Info().Hook(hook.Name).Msg(line)
		see(line)
	})
	return r.Init.Run(ctx, signals.Command{Path: program, Args: args, Env: env.Pairs()}, output)
}

// repaired returns what to run in place of the hook's file, or nil if that runs as it is.
func (h Hook) repaired() []byte {
	if h.interpreter == nil {
		if unix.Access(h.path, unix.X_OK) == nil {
			return nil
		}
		binary, _ := files.Read(h.path, binaryLimit) // on an error, starting the file itself tells why
		return binary
	}
	script, _ := files.Read(h.path, scriptLimit)
	hasBinaryPayload := bytes.IndexByte(script, 0) >= 0
	if unixed := text.Decode(script); !bytes.Equal(unixed, script) && !hasBinaryPayload {
		return append(unixed, '\n')
	}
	return nil
}
