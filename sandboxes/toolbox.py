"""The toolbox: a C library, a shell with its usual programs, Python with the solvers, sshd and bubblewrap.

Sandboxes see it as TOOLBOX, and nothing of their host. So they have the same programs under every launcher,
and cannot import the verifiers that the host's Python may have installed.
"""

import platform
import shutil
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sandboxes.building import call, finish, from_conda_forge, uv_pip
from sandboxes.cache import built, digest
from sandboxes.spec import PACKAGES, TOOLBOX, Report, SetupError

PROGRAMS = {
    "python": "3.12.13",
    "openssh": "10.5p1",
    "bubblewrap": "0.11.1",
    "bash": "5.2.37",
    "bc": "1.07.1",
    "coreutils": "9.11",
    "diffutils": "3.12",
    "file": "5.48",
    "findutils": "4.10.0",
    "gawk": "5.4.1",
    "grep": "3.12",
    "gzip": "1.14",
    "jq": "1.8.2",
    "patch": "2.8",
    "procps-ng": "4.0.6",
    "ripgrep": "15.2.0",
    "sed": "4.10",
    "tar": "1.35",
    "time": "1.10",
    "unzip": "6.0",
    "util-linux": "2.41.3",
    "which": "2.25",
}
GLIBC = "2.34"
SYSROOT = f"sysroot_linux-{'64' if platform.machine() == 'x86_64' else platform.machine()}"
PINS = Path(__file__).with_name("toolbox.txt")
PYTHON = f"{TOOLBOX}/bin/python"
GUEST_PYTHON = f"{TOOLBOX}/bin/arena-guest"  # Python under another name, which an agent's `pkill python` spares.
ALIASES = {Path(GUEST_PYTHON).name: "python", "sh": "bash", "awk": "gawk"}


def toolbox(report: Report) -> Path:
    """The toolbox's folder on this machine, built on first use. It blocks."""
    if sys.platform != "linux":
        raise SetupError("the toolbox needs Linux; run the arena in a Linux virtual machine")
    try:
        return built(toolbox_name(), partial(_build, report=report))
    except OSError as error:
        raise SetupError(f"cannot build the toolbox: {error}; set ARENA_CACHE to a writable folder") from None


def toolbox_name() -> str:
    return f"toolbox-{digest(PROGRAMS, GLIBC, ALIASES, platform.machine(), PINS.read_text())}"


def packages() -> dict[str, str]:
    """The version of each Python package and each program."""
    return dict(line.split("==") for line in PINS.read_text().split()) | PROGRAMS | {"glibc": GLIBC}


def pinned(versions: Mapping[str, str]) -> list[str]:
    return [f"{name} =={version}" for name, version in versions.items()]


def _build(folder: Path, report: Report) -> None:
    report(f"Building the toolbox, once, in {folder}")
    report("  fetching Python, OpenSSH and a shell's programs from conda-forge")
    from_conda_forge(pinned(PROGRAMS), folder, seen_as=TOOLBOX)
    _add_c_library(folder)
    report("  installing the solvers")
    python, library = folder / "bin" / "python", folder / "lib" / "python3.12"
    uv_pip("install", python, "--link-mode=copy", "--no-deps", "-r", PINS)
    (library / "site-packages" / "run.pth").write_text(f"import site; site.addsitedir({PACKAGES!r})\n")
    report("  compiling")  # Sandboxes cannot write bytecode, and would compile each import afresh.
    call(python, "-I", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", library)
    for alias, program in ALIASES.items():
        (folder / "bin" / alias).unlink(missing_ok=True)
        (folder / "bin" / alias).symlink_to(program)
    finish(folder, folder, TOOLBOX)


def _add_c_library(folder: Path) -> None:
    """Only what a running program needs of it: 5 MB of the package's 470."""
    with TemporaryDirectory(dir=folder) as scratch:
        from_conda_forge(pinned({SYSROOT: GLIBC}), Path(scratch))
        [root] = Path(scratch).glob("*/sysroot")
        shutil.copytree(root / "lib64", folder / "glibc" / "lib")
        shutil.copytree(root / "usr/lib64/locale/C.utf8", folder / "glibc" / "locale" / "C.utf8")
