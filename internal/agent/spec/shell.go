package spec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/memfile"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
	"github.com/jnlp-launcher/jnlp-launcher/signals"
)

const (
	shellTimeout   = time.Minute
	expansionLimit = 1 << 20

	// The value stays in the environment, where ps does not show it. The words
	// come back on descriptor 3, apart from anything else that the shell prints.
	bashScript = `eval "words=($REMOTING_OPTS
)" 3>&- && printf '%s\0' "${words[@]}" >&3`
	// To sh a line break ends the command, which it does not inside bash's array.
	shScript = `eval "set -- $REMOTING_OPTS" 3>&- && printf '%s\0' "$@" >&3`
)

// Shell returns an Evaluator that has a real shell expand REMOTING_OPTS, as the
// stock script does. It gives up on a signal.
func Shell(in *signals.Init, env config.Env) Evaluator {
	return func(value string) ([]string, error) {
		name := "bash"
		script := bashScript
		path, err := proc.LookPath(name)
		if err != nil {
			name = "sh"
			script = shScript
			value = joinLines(value)
			path, err = proc.LookPath(name)
			if err != nil {
				return nil, errors.New("it has a $ or a backtick, and there is neither bash nor sh")
			}
		}
		words, err := memfile.New("words", nil)
		if err != nil {
			return nil, err
		}
		defer words.Close()
		command := signals.Command{
			Path: path, Args: []string{name, "-c", script}, Files: []*os.File{words.File},
			Env: config.ParseEnv(append(env.Pairs(), "REMOTING_OPTS="+value)).Pairs(),
		}
		code, err := runShell(in, command)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("%s has not finished with it in %s", name, shellTimeout)
		} else if err == nil && code != 0 {
			err = fmt.Errorf("%s fails on it with status %d", name, code)
		}
		out, readErr := io.ReadAll(io.NewSectionReader(words, 0, expansionLimit+1))
		if len(out) > expansionLimit {
			return nil, errors.New("it expands to more than 1 MiB")
		}
		return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), cmp.Or(err, readErr)
	}
}

// runShell drops the shell's own errors: they quote the value, whose secrets are not known yet.
func runShell(in *signals.Init, command signals.Command) (int, error) {
	for {
		ctx, cancel := context.WithTimeout(in.Context(), shellTimeout)
		code, err := in.Run(ctx, command, discard{io.Discard})
		cancel()
		if !signals.OutOfResources(err) || in.Signal() != 0 { // that is no fault of the value's
			return code, err
		}
	}
}

// joinLines makes one line of options that are written one to a line.
func joinLines(value string) string {
	var joined []byte
	for line := range strings.Lines(value) {
		if next := strings.TrimLeft(line, " \t"); strings.HasPrefix(next, "-") && !strings.HasPrefix(next, "-----") {
			joined = append(bytes.TrimSuffix(bytes.TrimRight(joined, "\n"), []byte(`\`)), ' ')
		}
		joined = append(joined, line...)
	}
	return string(joined)
}

type discard struct{ io.Writer }

func (discard) Close() error {
	return nil
}
