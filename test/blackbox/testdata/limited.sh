#!/bin/sh
# Usage: limited.sh CONTAINER COMMAND...
# Runs a command as PID 1 of a named container, with a stand-in for its cgroup in the directory CONTAINER.
# The launcher keeps those files open, so a test changes one in place, as with 1<>.
set -eu
name=$1
shift

mkdir -p "$name" "$name-self"
echo 268435456 >"$name/memory.max"
echo 10485760 >"$name/memory.current"
echo 'anon 10485760' >"$name/memory.stat"
echo 'oom_kill 0' >"$name/memory.events"
echo 'max 0' >"$name/pids.events"
echo '50000 100000' >"$name/cpu.max"
printf 'usage_usec 2000000\nnr_periods 20\nnr_throttled 17\n' >"$name/cpu.stat"

# The kubelet's mount of the termination log tells a container its name.
echo 0::/ >"$name-self/cgroup"
{
	grep -v ' - cgroup' /proc/self/mountinfo
	grep ' /etc/hosts ' /proc/self/mountinfo | tail -n 1 |
		sed "s,/etc-hosts /etc/hosts,/containers/$name/0a1b2c3d /dev/termination-log,"
	echo "1 0 0:1 / $PWD/$name rw - cgroup2 cgroup2 rw"
} >"$name-self/mountinfo"
mount --bind "$name-self/cgroup" /proc/1/cgroup
mount --bind "$name-self/mountinfo" /proc/1/mountinfo
exec "$@"
