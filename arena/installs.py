"""Installs what an agent needs into the cache, once."""

import os
import platform
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trio

from sandboxes.building import call, from_conda_forge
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
            path = f"{built('nodejs', partial(from_conda_forge, ['nodejs >=20'])) / 'bin'}:{path}"
        call("env", f"PATH={path}", "npm", "pack", "--pack-destination", folder, package)
        [archive] = folder.glob("*.tgz")
        call("tar", "--no-same-owner", "-xzf", archive, "-C", folder)
        archive.unlink()
        call("chmod", "-R", "a+rX", folder)  # Whatever the umask: root's sandboxes run as another user.

    return await install(title, package.lstrip("@").replace("/", "-"), build, report) / "package"


def npm_platform() -> str:
    return "linux-" + {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
