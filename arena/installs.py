"""Installs what an agent needs into the cache, once."""

import asyncio
import os
import platform
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import trio

from sandboxes.cache import built
from sandboxes.spec import Report, SetupError


async def install(title: str, name: str, build: Callable[[Path], None], report: Report) -> Path:
    def announced(folder: Path) -> None:
        report(f"Installing {title}, once, in {folder}")
        build(folder)

    try:
        return await trio.to_thread.run_sync(built, name, announced, abandon_on_cancel=True)
    except (OSError, SetupError) as error:
        raise SetupError(f"cannot install {title}: {error}") from None


async def install_from_npm(title: str, package: str, report: Report) -> Path:
    """The unpacked files of one package, given as NAME@VERSION. None of its scripts is run."""

    def build(folder: Path) -> None:
        path = os.environ.get("PATH", os.defpath)
        if not shutil.which("npm"):
            path = f"{built('nodejs', _fetch_node) / 'bin'}:{path}"
        archive = folder / run("env", f"PATH={path}", "npm", "pack", "--pack-destination", folder, package).split()[-1]
        run("tar", "--no-same-owner", "-xzf", archive, "-C", folder)
        archive.unlink()
        run("chmod", "-R", "a+rX", folder)  # Whatever the umask: root's sandboxes run as another user.

    return await install(title, package.lstrip("@").replace("/", "-"), build, report) / "package"


def npm_platform() -> str:
    return "linux-" + {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


def run(*argv: str | Path) -> str:
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", cwd="/")
    if done.returncode:
        raise SetupError(done.stderr.strip()[-2000:])
    return done.stdout


def _fetch_node(folder: Path) -> None:
    import rattler

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"], ["nodejs >=20"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, folder, show_progress=False)

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors share no base class.
        raise SetupError(f"there is no npm here, and conda-forge's could not be fetched: {error}") from None
