#!/bin/sh
# Starts stand-ins for kind nodes on a real Docker daemon, and prints their IDs.
# They have kind's labels, volume, stop signal and restart policy, and make
# nested cgroups, but run no systemd and no kubelet.
#
# usage: nodes.sh CLUSTER...    one node for each argument
set -eu

if ! docker image inspect stand-in-node >/dev/null 2>&1; then
	root=$(mktemp -d)
	mkdir "$root/bin"
	cp /bin/busybox "$root/bin/"
	for applet in sh mount mkdir sleep; do
		ln -s busybox "$root/bin/$applet"
	done
	tar -C "$root" -cf - . | docker import - stand-in-node >/dev/null
	rm -r "$root"
fi

# shellcheck disable=SC2016 # the node's shell expands it
node='
for dir in /sys/fs/cgroup /sys/fs/cgroup/*/; do
	[ -e "$dir/cgroup.procs" ] && mount -o remount,bind,rw "$dir" &&
		mkdir -p "$dir/init.scope" "$dir/system.slice/kubelet" "$dir/kubelet.slice/kubepods/a" "$dir/kubelet.slice/kubepods/b"
done 2>/dev/null
sleep 9999d & sleep 9999d & sleep 9999d &
echo ready
wait'

ids=
for cluster; do
	ids="$ids $(docker run --detach --tty --network none --cap-add SYS_ADMIN --security-opt apparmor=unconfined --cgroupns private \
		--label "io.x-k8s.kind.cluster=$cluster" --label io.x-k8s.kind.role=worker \
		--restart on-failure:1 --stop-signal SIGRTMIN+3 --volume /var stand-in-node sh -c "$node")"
done
for id in $ids; do
	until docker logs "$id" | grep -q ready; do sleep 0.1; done
	echo "$id"
done
