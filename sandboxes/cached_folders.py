"""Folders on their way to another machine. Each lies in the cache, never changes, and is named by what it holds."""

import shutil
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

import trio
from msgspec import Struct

from sandboxes.building import call
from sandboxes.cache import FINISHED, built, cache_folder, digest
from sandboxes.spec import Report, SandboxLost, SetupError
from sandboxes.toolbox import toolbox

T = TypeVar("T")
PACKAGE = Path(__file__).parent
KIT = ("__init__", "bubblewrap", "cgroups", "host", "machine", "spec", "inside/__init__", "inside/supervisor")


class CachedFolder(Struct, frozen=True):
    """The file or folder `member` of the cache's `folder`."""

    folder: Path
    member: str = "."

    @property
    def path(self) -> Path:
        return self.folder / self.member


async def in_thread(work: Callable[..., T], *args: object) -> T:
    """For building things in the cache, which is safe to abandon."""
    try:
        return await trio.to_thread.run_sync(work, *args, abandon_on_cancel=True)
    except OSError as error:
        raise SetupError(f"cannot prepare a sandbox's files in {cache_folder()}: {error}") from None


async def essentials(report: Report) -> tuple[CachedFolder, CachedFolder]:
    """The toolbox, and the kit: `sandboxes.host` as a program for the toolbox's Python."""
    tools = await in_thread(toolbox, report)
    return CachedFolder(tools), CachedFolder(await in_thread(_kit, tools))


async def packed(mounts: Mapping[str, Path]) -> dict[str, CachedFolder]:
    try:
        return {inside: await in_thread(_pack, source.resolve()) for inside, source in mounts.items()}
    except SetupError as error:
        raise SandboxLost(str(error)) from None


@cache
def _pack(source: Path) -> CachedFolder:
    if source.is_relative_to(cache_folder()):
        name, *member = source.relative_to(cache_folder()).parts
        if (cache_folder() / name / FINISHED).exists():
            return CachedFolder(cache_folder() / name, "/".join(member) or ".")

    def copy(folder: Path) -> None:
        folder.chmod(0o700)  # Other users of this machine stay out, though the sandbox's must be able to read it.
        call("cp", "-R", "--no-dereference", "--reflink=auto", source, folder / "data")
        call("chmod", "-R", "u+w,a+rX", folder / "data")

    stats = [(path, path.lstat()) for path in (source, *sorted(source.rglob("*")))]
    listing = [(path, stat.st_size, stat.st_ctime_ns) for path, stat in stats]
    return CachedFolder(built(f"mount-{digest(listing)}", copy), "data")


def _kit(tools: Path) -> Path:
    def build(folder: Path) -> None:
        (folder / "sandboxes" / "inside").mkdir(parents=True)
        for name in KIT:
            shutil.copyfile(PACKAGE / f"{name}.py", folder / "sandboxes" / f"{name}.py")
        (folder / "__main__.py").write_text("from sandboxes.host import serve\n\nserve()\n")
        call(tools / "bin" / "python", "-I", "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash", folder)

    return built(f"kit-{digest(tools.name, [(PACKAGE / f'{name}.py').read_bytes() for name in KIT])}", build)
