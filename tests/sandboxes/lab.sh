#!/usr/bin/env bash
# Runs a command where container and cluster engines cannot touch this machine: in namespaces of its own, with no
# outside network, a copy-on-write /etc, an empty /run and /var/lib, and new cgroups beneath ours as its only ones.
# When the command ends, so does all that it started.
set -euo pipefail

if [ "${ARENA_TEST_LAB:-}" = entering ]; then
    mounts=$(findmnt --raw --noheadings --types cgroup,cgroup2 --output FSTYPE,TARGET,FS-OPTIONS)
    umount --recursive /sys
    mount -t sysfs sysfs /sys
    if [[ $mounts != "cgroup2 /sys/fs/cgroup "* ]]; then mount -t tmpfs cgroups /sys/fs/cgroup; fi
    while read -r kind point options; do
        mkdir -p "$point" && mount -t "$kind" -o "$options" cgroup "$point"
    done <<< "$mounts"

    for folder in /run /dev/shm /var/log /var/lib; do mount -t tmpfs lab "$folder"; done
    mkdir /run/etc{,-work}
    mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work lab /etc
    mount --make-rshared /

    ip link set lo up
    ip link add lab type bridge  # Slurm and Kubernetes want an address other than loopback's.
    ip address add 10.231.0.1/24 dev lab
    ip link set lab up
    ARENA_TEST_LAB=inside "$@"
    exit
fi

groups=()
while IFS=: read -r _ controllers own; do
    if [ -n "$controllers" ]; then match=(--types cgroup --options "$controllers"); else match=(--types cgroup2); fi
    if point=$(findmnt --first-only --noheadings --output TARGET "${match[@]}"); then
        groups+=("$point${own%/}/arena-lab-$$")
    fi
done < /proc/self/cgroup

trap 'find "${groups[@]}" -depth -type d -exec rmdir {} +' EXIT
mkdir "${groups[@]}"
(
    for group in "${groups[@]}"; do
        for setting in cpuset.cpus cpuset.mems; do
            if [ -e "$group/$setting" ]; then cat "$group/../$setting" > "$group/$setting"; fi
        done
        echo 0 > "$group/cgroup.procs"
    done
    ARENA_TEST_LAB=entering exec unshare --cgroup --net --ipc --uts --pid --kill-child --mount-proc "$0" "$@"
)
