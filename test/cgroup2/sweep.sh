#!/bin/sh
# Each /cases/NAME.json is a privileged runc container that stands for a pod's dind container.

# begin NAME starts a pod, and waits for its daemon.
begin() {
	mkdir "/run/$1"
	cp "/cases/$1.json" "/run/$1/config.json"
	runc run --detach --pid-file "/run/$1/pid" --bundle "/run/$1" "$1" >"/run/$1/log" 2>&1
	runc exec "$1" sh -c 'until docker info >/dev/null 2>&1; do sleep 1; done' || tail "/run/$1/log"
}

# end NAME ends a pod by SIGKILL.
end() {
	runc kill "$1" KILL
	while [ -e "/proc/$(cat "/run/$1/pid")" ]; do sleep 1; done
	runc delete "$1"
}

cgroups() {
	find /sys/fs/cgroup/docker -mindepth 1 -type d | sort
}

# sweep NAME starts a pod, and prints what it does about the cgroups of the dead ones.
sweep() {
	echo "$1 found: $(cgroups | grep -cvxFf /run/live)"
	begin "$1"
	for _ in $(seq 180); do
		grep -q 'dead Docker daemon' "/run/$1/log" && break
		sleep 1
	done
	grep jnlp-launcher "/run/$1/log"
	echo "$1 logged: $(grep 'dead Docker daemon' "/run/$1/log")"
	echo "$1 left: $(cgroups | grep -cvxFf /run/live)"
	echo "$1 spared: $(cgroups | grep -cxFf /run/live)"
}

begin sibling
paused=$(runc exec sibling nodes.sh a a | tail -n 1)
runc exec sibling docker pause "$paused"
cgroups >/run/live
echo "the sibling's cgroups: $(wc -l </run/live)"

begin killed
runc exec killed nodes.sh a a
end killed

sweep next
runc exec next nodes.sh a
end next

sweep nested

runc exec sibling docker unpause "$paused"
echo "the paused node: $(runc exec sibling docker exec "$paused" sh -c 'echo works')"
