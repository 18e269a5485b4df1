#!/usr/bin/env bash
# Installs what the named launchers need, starts their engines, and runs the contract suite on them.
# Needs Debian and root. Usage: tests/sandboxes/launchers.sh local qemu ssh container slurm kubernetes
set -euo pipefail
cd "$(dirname "$0")/../.."
export ARENA_TEST_LAUNCHERS="${*:?name some launchers}"

packages=() lab=()
for name; do
    case $name in
        local) ;;
        qemu) packages+=(qemu-system-x86 e2fsprogs) ;;
        ssh) packages+=(openssh-client) ;;
        container) packages+=(podman runc iproute2) lab=(tests/sandboxes/lab.sh) ;;
        slurm) packages+=(slurmctld slurmd slurm-client iproute2) lab=(tests/sandboxes/lab.sh) ;;
        kubernetes) packages+=(containerd runc containernetworking-plugins openssl iproute2) lab=(tests/sandboxes/lab.sh) ;;
        *) echo "there is no launcher $name" >&2 && exit 2 ;;
    esac
done

if [ ${#packages[@]} -gt 0 ] && ! dpkg --status "${packages[@]}" &> /dev/null; then
    (
        if [ ! -e /usr/sbin/policy-rc.d ]; then  # No service may start.
            trap 'rm /usr/sbin/policy-rc.d' EXIT
            printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
        fi
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" > /dev/null
    )
fi

[ -n "${ARENA_PYTHON:-}" ] || make --silent .venv/.dev
python=${ARENA_PYTHON:-.venv/bin/python}
PATH=$PATH:$("$python" -m tests.sandboxes.fetch "$@")
exec "${lab[@]}" "$python" -m pytest tests/sandboxes -m "${ARENA_TEST_MARKS:-not exhaustive}"
