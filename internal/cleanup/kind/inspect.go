package kind

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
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

// InspectOwnDaemon describes a daemon that this process has started. It has no time limit, since nothing waits for it.
func InspectOwnDaemon(ctx context.Context, env config.Env) event.DaemonInspected {
	for _, at := range ownEndpoints(ctx, env) {
		if daemon := at.inspect(ctx); daemon.Known {
			return daemon
		}
	}
	return event.DaemonInspected{}
}

// MismatchedMTU finds a daemon that removal would use, and whose MTU is too large for the pod's network.
func MismatchedMTU(ctx context.Context, env config.Env) (mtu event.MTU, found bool) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	all, _ := endpoints(env, nil) // the check of the daemon tells of a bad address
	for _, at := range all {
		if mtu := at.inspect(ctx).MTU; mtu.Mismatched() {
			return mtu, true
		}
	}
	return event.MTU{}, false
}

func (e endpoint) inspect(ctx context.Context) event.DaemonInspected {
	engine := newEngine(e)
	defer engine.transport.CloseIdleConnections()
	daemon, err := get[info](ctx, engine, "/info")
	if err != nil {
		return event.DaemonInspected{}
	}
	return event.DaemonInspected{Known: true, MakesCgroups: daemon.CgroupDriver == "cgroupfs", MTU: engine.mtu(ctx)}
}

// mtu asks the daemon, because a bridge without containers may show 1500 whatever --mtu says.
func (e *engine) mtu(ctx context.Context) event.MTU {
	bridge, err := get[bridgeNetwork](ctx, e, "/networks/bridge")
	// A daemon may have no bridge. That of a rootless or a remote one is not in the pod's network.
	if err != nil || !hasInterface(bridge.Options["com.docker.network.bridge.name"]) {
		return event.MTU{}
	}
	size, _ := strconv.Atoi(bridge.Options["com.docker.network.driver.mtu"]) // 0 is not known
	return event.MTU{Bridge: size, Pod: proc.DefaultRouteMTU()}
}

func hasInterface(name string) bool {
	_, err := net.InterfaceByName(name)
	return err == nil
}
