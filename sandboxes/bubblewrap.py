"""The bubblewrap options that make a sandbox. It shows nothing of the host but its mounts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sandboxes.spec import MIB, RUNTIME, TOOLBOX, WRITABLE, Resources, Spec

# The whole of a sandbox's system is these links into the toolbox.
SYSTEM = {
    **dict.fromkeys(("/bin", "/usr/bin"), f"{TOOLBOX}/bin"),
    **dict.fromkeys(("/lib", "/lib64"), f"{TOOLBOX}/glibc/lib"),
    "/usr/lib64": f"{TOOLBOX}/lib",
    "/usr/lib/locale": f"{TOOLBOX}/glibc/locale",
    "/usr/share/zoneinfo": f"{TOOLBOX}/share/zoneinfo",
}
CORES_ONLINE = "/sys/devices/system/cpu/online"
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


def cores_online(resources: Resources) -> dict[str, bytes]:
    """The C library counts cores by this file, and CP-SAT and its like start a worker for each."""
    return {CORES_ONLINE: f"0-{resources.cpus - 1}\n".encode()} if resources.cpus else {}


def files(resources: Resources, runtime: Mapping[str, bytes]) -> dict[str, bytes]:
    """Every file to be written into a sandbox, by its path there."""
    folders = {"/etc": etc(1000), RUNTIME: runtime}
    named = {f"{folder}/{name}": content for folder, held in folders.items() for name, content in held.items()}
    return named | cores_online(resources)


def options(spec: Spec, mounts: Mapping[str, Path], fds: Mapping[str, int]) -> list[str]:
    """`mounts` are bound read-only, and each of the `files` is read from its descriptor in `fds`."""
    words = [*NAMESPACES, "--proc", "/proc", "--dev", "/dev"]
    for path, target in SYSTEM.items():
        words += ["--symlink", target, path]
    for folder in WRITABLE:
        words += ["--size", str(folder_mib(spec.resources) * MIB), "--tmpfs", folder]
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


def folder_mib(resources: Resources) -> int:
    return min(resources.disk_mib, resources.memory_mib)
