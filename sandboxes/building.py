"""Steps that fill a folder of the cache. They block, and raise `SetupError`."""

import asyncio
import os
import platform
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from sandboxes import mirrors
from sandboxes.spec import SetupError

# Everything is fetched as if for RHEL 8, so that what one machine builds runs on any other.
OLDEST_GLIBC = "2.28"


def call(*argv: str | Path, cwd: Path = Path("/"), input: bytes = b"", env: Mapping[str, str] = {}) -> bytes:
    """Run one step of a build."""
    done = subprocess.run(argv, cwd=cwd, input=input, capture_output=True, env={**os.environ, **env})
    if done.returncode:
        raise SetupError(f"{Path(argv[0]).name} failed: {done.stderr.decode(errors='replace').strip()[-2000:]}")
    return done.stdout


def uv_pip(command: str, python: Path, *arguments: str | Path, input: bytes = b"") -> bytes:
    """Run `uv pip install` or `uv pip compile` for that interpreter."""
    from uv import find_uv_bin

    wheels = f"--python-platform={platform.machine()}-manylinux_{OLDEST_GLIBC.replace('.', '_')}"
    argv = (find_uv_bin(), "pip", command, "--python", python, wheels, *arguments)
    return call(*argv, input=input, env=mirrors.for_uv())


def from_conda_forge(packages: Sequence[str], folder: Path, seen_as: str | None = None) -> dict[str, str]:
    """Install `packages` in `folder`, to be run there or from the path `seen_as`. Gives the versions installed."""
    import rattler

    async def install(channel: str, client: rattler.Client) -> dict[str, str]:
        libc = rattler.Override.string(OLDEST_GLIBC)
        machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides(libc=libc))
        records = await rattler.solve([channel], packages, rattler.Gateway(client=client), virtual_packages=machine)
        await rattler.install(records, folder, show_progress=False, client=client, alternative_target_prefix=seen_as)
        return {record.name.normalized: str(record.version) for record in records}

    try:
        with mirrors.conda_forge() as source:
            return asyncio.run(install(*source))
    except Exception as error:  # rattler's errors share no base class.
        raise SetupError(f"cannot fetch {', '.join(packages)} from conda-forge: {error}") from None


def finish(folder: Path, built_with: Path, seen_as: str) -> None:
    """Point the scripts in a folder's bin at where a sandbox sees `built_with`, and let any user read it all."""
    for script in folder.glob("bin/*"):
        text = script.read_bytes() if script.is_file() and not script.is_symlink() else b""
        if text.startswith(b"#!") and bytes(built_with) in text:
            script.write_bytes(text.replace(bytes(built_with), seen_as.encode()))
    call("chmod", "-R", "a+rX", folder)  # Whatever the umask: root's sandboxes run as another user.
