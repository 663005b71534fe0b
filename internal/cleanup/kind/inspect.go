package kind

import (
	"context"
	"net"
	"strconv"

	"github.com/jnlp-launcher/jnlp-launcher/internal/config"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/event"
	"github.com/jnlp-launcher/jnlp-launcher/internal/sys/proc"
)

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
