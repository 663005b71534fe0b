#!/bin/sh
# Deletes the clusters with kind itself, for a provider that has no Docker API,
# such as nerdctl. Unlike the built-in removal it does not ask whose they are:
# never use it with the node's own daemon.
set -eu

kind delete clusters --all

# kind exits with 0 even if a deletion has failed.
left=$(kind get clusters 2>/dev/null)
if [ -n "$left" ]; then
	echo "still there: $left" >&2
	exit 1
fi
