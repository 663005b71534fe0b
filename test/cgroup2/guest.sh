#!/bin/sh
# PID 1 of the qemu guest. It mounts what a node has, and runs the test's script.
export PATH=/usr/local/bin:/bin

if [ ! -e /moved ]; then # runc cannot pivot away from an initramfs
	mkdir /new
	mount -t tmpfs -o size=90% tmpfs /new
	mkdir /new/pod
	for entry in /*; do
		[ "$entry" = /new ] || { cp -a "$entry" /new/ && cp -a "$entry" /new/pod/; }
	done
	touch /new/moved
	exec switch_root /new /init
fi

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 -o nsdelegate cgroup2 /sys/fs/cgroup
echo # after the firmware's last line
echo "controllers: $(cat /sys/fs/cgroup/cgroup.controllers)"

sh /test.sh
poweroff -f
