#!/bin/sh
# Two runc containers stand for a pod. A process in maven grows until the kernel kills that whole container.
ip link set lo up
standin controller >/dev/null &

# The launcher learns its container's name from the path of this mount, as under a kubelet.
pod=/run/pods/11111111-2222-4333-8444-555555555555
mkdir -p /run/state
for name in jnlp maven; do
	mkdir -p "/run/$name" "$pod/containers/$name"
	touch "$pod/containers/$name/log"
	cp "/cases/$name.json" "/run/$name/config.json"
	runc run --detach --bundle "/run/$name" "$name" >"/run/$name/log" 2>&1
done

# await CONTAINER PATTERN
await() {
	for _ in $(seq 120); do
		grep -q "$2" "/run/$1/log" && break
		sleep 1
	done
}

echo 1 >/sys/fs/cgroup/kubepods/maven/memory.oom.group
await jnlp 'is connected'
await maven 'following the agent'
runc exec --detach maven compiler hold 222 600
await maven 'MemoryNearLimit.*compiler'
await jnlp 'MemoryNearLimit.*compiler'
killall -USR1 compiler
await jnlp ContainerKilled

echo "maven's status: $(runc state maven | grep status)"
echo "maven's last line: $(tail -n 1 /run/maven/log)"
echo "the agent's last line: $(tail -n 1 /run/jnlp/log)"
