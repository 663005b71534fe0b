#!/bin/sh
# Creates a real kind cluster named e2e from an image archive, and prints the IDs of its nodes.
#
# usage: real-nodes.sh ARCHIVE NODES
set -eu

image=$(docker load -q -i "$1" | sed -n '$s/^Loaded image: //p')
dir=$(mktemp -d)
mkdir -p /lib/modules

# Where root lacks CAP_SYS_RESOURCE, Docker refuses --privileged. Nodes then get the other capabilities.
if ! docker run --rm --privileged --network none --entrypoint true "$image" 2>/dev/null; then
	cat >"$dir/docker" <<-SHIM
		#!/bin/sh
		verb=\$1
		for word; do
			shift
			if [ "\$word" != --privileged ]; then
				set -- "\$@" "\$word"
			elif [ "\$verb" = run ]; then
				set -- "\$@" --cap-add ALL --cap-drop SYS_RESOURCE
			fi
		done
		exec $(command -v docker) "\$@"
	SHIM
	chmod +x "$dir/docker"
fi

{
	printf 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n- role: control-plane\n'
	for _ in $(seq 2 "$2"); do echo '- role: worker'; done
} >"$dir/config"
PATH=$dir:$PATH kind create cluster --name e2e --image "$image" --config "$dir/config" >"$dir/log" 2>&1 || {
	cat "$dir/log" >&2
	exit 1
}
docker ps -q --no-trunc --filter label=io.x-k8s.kind.cluster=e2e
