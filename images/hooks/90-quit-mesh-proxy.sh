#!/bin/sh
# Tells an Istio or Linkerd proxy to quit, so that it does not keep a finished
# pod running. Linkerd needs the pod annotation
# config.linkerd.io/proxy-admin-shutdown: enabled.
#
# After a failure the proxy stays: the launcher needs it to reach the API server.
set -eu

[ "$CLEANUP_REASON" = Finished ] || exit 0

post() {
	if command -v curl >/dev/null; then
		curl --silent --fail --noproxy '*' --max-time 2 --request POST --output /dev/null "$1"
	else
		http_proxy='' wget -q -T 2 --post-data '' -O /dev/null "$1" 2>/dev/null
	fi
}

if post http://127.0.0.1:15020/quitquitquit; then
	echo "told Istio to quit"
elif post http://127.0.0.1:4191/shutdown; then
	echo "told Linkerd to quit"
else
	echo "no proxy has answered" >&2
	exit 1
fi
