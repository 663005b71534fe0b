#!/bin/sh
# Each /cases/NAME.json is a privileged runc container that stands for a pod's dind container.
# It gets three nodes, and then SIGKILL.

cgroups() {
	find /sys/fs/cgroup -mindepth 1 -depth -type d ! -path /sys/fs/cgroup/kubepods
}

# Has the kernel kill a process beside the nodes, and prints what the launcher logs of that.
oom_kill() {
	victim=/sys/fs/cgroup/kubepods/dind/docker/victim
	mkdir "$victim"
	echo 4M >"$victim/memory.max"
	sh -c 'echo $$ >"$0/cgroup.procs" && exec dd if=/dev/zero of=/dev/null bs=64M count=1' "$victim"
	for _ in $(seq 30); do
		grep oomKills "$1" && break
		sleep 1
	done
}

for config in /cases/*.json; do
	name=$(basename "$config" .json)
	mkdir "/run/$name"
	cp "$config" "/run/$name/config.json"
	runc run --detach --pid-file "/run/$name/pid" --bundle "/run/$name" "$name" >"/run/$name/log" 2>&1
	node=$(runc exec "$name" sh -c 'until docker info >/dev/null 2>&1; do sleep 1; done; nodes.sh a a a' | tail -n 1)
	echo "$name had: $(cgroups | wc -l)"
	echo "$name controllers: $(cat "$(cgroups | grep "$node\$")/cgroup.controllers")"
	echo "$name exec: $(runc exec "$name" echo works)"
	[ "$name" = bare ] || echo "$name OOM kill: $(oom_kill "/run/$name/log")"
	runc kill "$name" KILL
	# Like containerd, wait until the process is reaped. runc takes it for stopped while its threads still exit.
	while [ -e "/proc/$(cat "/run/$name/pid")" ]; do sleep 1; done
	runc delete "$name"
	echo "$name left: $(cgroups | wc -l)"
	echo "$name moved the node's init: $(grep -cv '^0::/$' /proc/1/cgroup)"
	echo 1 >/sys/fs/cgroup/cgroup.procs
	cgroups | xargs -r rmdir
done
