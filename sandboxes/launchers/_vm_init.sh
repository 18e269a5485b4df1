#!/busybox sh
# A virtual machine's first process. The first disk is its root, and each other one is mounted under its own name.
set -e
trap "/busybox sleep 1; /busybox reboot -f" EXIT
/busybox mkdir -p /dev /root
/busybox mount -t devtmpfs dev /dev
/busybox modprobe -a virtio_pci virtio_blk virtio_console
/busybox mount -t ext4 -o ro /dev/vda /root
/busybox mount --move /dev /root/dev
exec /busybox switch_root /root /bin/sh -ec '
    export PATH=/usr/bin
    busybox mount -t proc proc /proc
    busybox mount -t sysfs sys /sys
    prlimit --pid $$ --nproc=unlimited  # A small machine starts with a lower limit than its sandbox is given.
    busybox mount -t cgroup2 cgroup /sys/fs/cgroup
    busybox mount -t tmpfs mnt /mnt
    busybox mount -t tmpfs tmp /tmp
    for disk in /dev/vd[b-z]; do
        busybox mkdir "/mnt/${disk#/dev/}"
        busybox mount -t ext4 -o ro "$disk" "/mnt/${disk#/dev/}"
    done
    echo +cpu +memory +pids > /sys/fs/cgroup/cgroup.subtree_control
    busybox mkdir /sys/fs/cgroup/supervisor
    until [ -e /dev/vport*p1 ]; do busybox sleep 0.01; done
    busybox stty -opost
    (echo 0 > /sys/fs/cgroup/supervisor/cgroup.procs && exec "$@" <> "$(echo /dev/vport*p1)" >&0) || true
    busybox stty opost  # Waits until the console has sent all.
    busybox reboot -f
' init "$@"
