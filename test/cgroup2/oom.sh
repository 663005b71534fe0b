#!/bin/sh
# A runc container with a limit of 256Mi is alone in its pod's cgroup, beside what stands for the pause container.
# The kubelet gives that cgroup the sum of the containers' limits, so the pod reaches its limit first.

pod=/sys/fs/cgroup/kubepods
mkdir -p /run/state /run/maven /run/pods/11111111-2222-4333-8444-555555555555/containers/maven
touch /run/pods/11111111-2222-4333-8444-555555555555/containers/maven/log
cp /cases/maven.json /run/maven/config.json
runc run --detach --bundle /run/maven maven >/run/maven/log 2>&1
mkdir $pod/pause
sh -c 'echo $$ >"$0/cgroup.procs" && dd if=/dev/zero of=/run/pause bs=1M count=2' $pod/pause

# await COUNT PATTERN prints the last of that many lines.
await() {
	for _ in $(seq 120); do
		[ "$(grep -c "$2" /run/maven/log)" -ge "$1" ] && break
		sleep 1
	done
	grep "$2" /run/maven/log | sed -n "$1p"
}

# overflow POD_LIMIT
overflow() {
	echo "$1" >$pod/memory.max
	runc exec maven dd if=/dev/zero of=/dev/null bs=400M count=1
}

await 1 "waiting for the pod's end"
overflow 128M
echo "a smaller pod: $(await 1 OOMKill:)"
overflow 256M
echo "a pod with the same limit: $(await 2 OOMKill:)"
echo "the container's own OOMs: $(sed -n 's/^oom //p' $pod/maven/memory.events.local)"
