"""The bubblewrap options that make a sandbox. What it shows of the host is an allow-list."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from sandboxes.spec import MIB, RUNTIME, WRITABLE, Resources, Spec

SYSTEM = (
    *(f"/usr/{name}" for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")),
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"),
)
NAMESPACES = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--uid", "1000", "--gid", "1000", "--hostname", "sandbox"),
    *("--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"),
)


def etc(uid: int) -> dict[str, bytes]:
    return {
        # Commands get HOME. sshd's own shell does not, or an agent's ~/.bashrc could keep a guest from starting.
        "passwd": f"agent:x:{uid}:{uid}::/:/bin/bash\n".encode(),
        "group": f"agent:x:{uid}:\n".encode(),
        "hosts": b"127.0.0.1 localhost sandbox\n",
    }


def files(runtime: Mapping[str, bytes]) -> dict[str, bytes]:
    """Every file to be written into a sandbox, by its path there."""
    folders = {"/etc": etc(1000), RUNTIME: runtime}
    return {f"{folder}/{name}": content for folder, held in folders.items() for name, content in held.items()}


def options(spec: Spec, mounts: Mapping[str, Path], fds: Mapping[str, int]) -> list[str]:
    """`mounts` are bound read-only, and each of the `files` is read from its descriptor in `fds`."""
    words = [*NAMESPACES, *_system(spec.secrets), "--proc", "/proc", "--dev", "/dev"]
    for folder in WRITABLE:
        words += ["--size", str(spec.resources.disk_mib * MIB), "--tmpfs", folder]
    for inside, source in mounts.items():
        words += ["--ro-bind", str(source), inside]
    for path, fd in fds.items():
        words += ["--perms", "0400", "--file", str(fd), path]
    for folder in "/proc", "/dev", "/":
        words += ["--remount-ro", folder]
    return [*words, "--chdir", "/workspace"]


def limited(resources: Resources, argv: Sequence[str]) -> list[str]:
    # Set inside the user namespace, where the count of processes is this sandbox's alone.
    limits = f"-c 0 -u {resources.processes} -d {resources.memory_mib << 10} -f {resources.file_mib << 10}"
    return ["/bin/bash", "--norc", "-c", f'ulimit {limits} && exec "$@"', "-", *argv]


def _system(secrets: Sequence[Path]) -> Iterator[str]:
    for folder in map(Path, SYSTEM):
        if folder.is_symlink():
            yield from ("--symlink", str(folder.readlink()), str(folder))
        elif folder.exists():
            yield from ("--ro-bind", str(folder), str(folder))
    for secret in sorted(set(secrets), reverse=True):  # Children first, while they can still be found.
        # On another host, the path may be absent or out of reach.
        if any(secret.is_relative_to(folder) for folder in SYSTEM) and os.access(secret, os.F_OK):
            yield from ("--tmpfs", str(secret), "--remount-ro", str(secret))
