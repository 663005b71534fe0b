package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
)

// ErrNoDaemon means that nothing says where a daemon would listen.
var ErrNoDaemon = errors.New("DOCKER_HOST is not set, and there is no Docker socket here")

// Ping succeeds if a daemon that removal would use answers.
func Ping(ctx context.Context, env config.Env) error {
	all, err := endpoints(env, nil)
	if err == nil {
		err = ErrNoDaemon
	}
	for _, at := range all {
		err = at.ping(ctx)
		if err == nil {
			break
		}
	}
	return err
}

// OwnDaemonIsUp reports whether a daemon that this process has started answers.
func OwnDaemonIsUp(ctx context.Context, env config.Env) bool {
	for _, at := range ownEndpoints(ctx, env) {
		if at.ping(ctx) == nil {
			return true
		}
	}
	return false
}

// ping needs an answer, since dockerd opens its socket well before it serves it.
func (e endpoint) ping(ctx context.Context) error {
	engine := newEngine(e)
	defer engine.transport.CloseIdleConnections()
	_, err := engine.call(ctx, http.MethodGet, "/_ping")
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e, err)
	}
	return nil
}
