"""What a run adds to the toolbox: a compiler, packages from PyPI and programs from conda-forge. All of it blocks."""

import json
import platform
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from sandboxes.building import call, finish, from_conda_forge, uv_pip
from sandboxes.cache import built, digest
from sandboxes.spec import COMPILER, PACKAGES, PROGRAMS, TOOLBOX, Report, SetupError
from sandboxes.toolbox import GLIBC, PINS, SYSROOT, pinned, toolbox

COMPILERS = {"gcc": "14.4.0", "gxx": "14.4.0", "binutils": "2.46.1", "make": "4.4.1"}
VERSIONS = "versions.json"


class Tools(Struct, frozen=True):
    path: str  # In a sandbox.
    folder: Path
    versions: dict[str, str]


def compiler(report: Report) -> Tools:
    def build(folder: Path) -> dict[str, str]:
        from_conda_forge(pinned(COMPILERS | {SYSROOT: GLIBC}), folder, seen_as=COMPILER)
        for archive in folder.glob("*/sysroot/usr/lib64/locale/locale-archive*"):  # 450 MB that nothing reads.
            archive.unlink()
        return COMPILERS

    return _cached("cc and c++", compiler_name(), COMPILER, build, report)


def compiler_name() -> str:
    return f"compiler-{digest(COMPILERS, GLIBC, platform.machine())}"


def python_packages(requirements: Sequence[str], report: Report) -> Tools:
    """They are chosen to fit the toolbox's own versions, which they cannot replace."""
    tools = toolbox(report)
    python = tools / "bin" / "python"

    def build(folder: Path) -> dict[str, str]:
        bare = ("--no-header", "--no-annotate")
        solved = uv_pip("compile", python, *bare, "--constraint", PINS, "-", input="\n".join(requirements).encode())
        if new := sorted(set(solved.decode().splitlines()) - set(PINS.read_text().split())):
            uv_pip("install", python, "--link-mode=copy", "--compile-bytecode", "--no-deps", "--target", folder, *new)
        finish(folder, tools, TOOLBOX)
        names = (path.name.removesuffix(".dist-info") for path in sorted(folder.glob("*.dist-info")))
        return dict(name.split("-", 1) for name in names)

    name = f"packages-{digest(tools.name, sorted(requirements))}"
    return _cached(", ".join(requirements), name, PACKAGES, build, report)


def programs(specs: Sequence[str], report: Report) -> Tools:
    def build(folder: Path) -> dict[str, str]:
        installed = from_conda_forge(specs, folder, seen_as=PROGRAMS)
        asked = {re.split(r"[^\w.-]", spec)[0].lower() for spec in specs}
        return {name: version for name, version in sorted(installed.items()) if name in asked}

    return _cached(", ".join(specs), f"programs-{digest(sorted(specs), platform.machine())}", PROGRAMS, build, report)


def _cached(title: str, name: str, path: str, build: Callable[[Path], dict[str, str]], report: Report) -> Tools:
    def announced(folder: Path) -> None:
        report(f"Installing {title}, once, in {folder}")
        (folder / VERSIONS).write_text(json.dumps(build(folder)))
        call("chmod", "-R", "a+rX", folder)

    try:
        folder = built(name, announced)
    except (OSError, SetupError) as error:
        raise SetupError(f"cannot install {title}: {error}") from None
    return Tools(path, folder, json.loads((folder / VERSIONS).read_text()))
