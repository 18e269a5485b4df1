"""Steps that fill a folder of the cache. They block, and raise `SetupError`."""

import asyncio
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sandboxes.spec import SetupError


def call(*argv: str | Path, cwd: Path = Path("/"), input: bytes = b"") -> bytes:
    """Run one step of a build."""
    done = subprocess.run(argv, cwd=cwd, input=input, capture_output=True)
    if done.returncode:
        raise SetupError(f"{Path(argv[0]).name} failed: {done.stderr.decode(errors='replace').strip()[-2000:]}")
    return done.stdout


def from_conda_forge(packages: Sequence[str], folder: Path, seen_as: str | None = None) -> None:
    """Install `packages` in `folder`, to be run there or from the path `seen_as`."""
    import rattler

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, folder, show_progress=False, alternative_target_prefix=seen_as)

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class.
        raise SetupError(f"cannot fetch {', '.join(packages)} from conda-forge: {error}") from None
