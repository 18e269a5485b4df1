"""The toolbox: Python with the solvers, sshd and bubblewrap, in one folder that sandboxes see as TOOLBOX."""

import platform
import sys
from functools import partial
from hashlib import sha256
from pathlib import Path

from sandboxes.building import call, from_conda_forge
from sandboxes.cache import built
from sandboxes.spec import TOOLBOX, Report, SetupError

# The interpreter is the toolbox's own, because the host's may have the arena and its verifiers installed in it.
PROGRAMS = ("python 3.12.*", "openssh >=10", "bubblewrap >=0.11")
PINS = Path(__file__).with_name("toolbox.txt")
PYTHON = f"{TOOLBOX}/bin/python"
GUEST_PYTHON = f"{TOOLBOX}/bin/arena-guest"  # Python under another name, which an agent's `pkill python` spares.


def toolbox(report: Report) -> Path:
    """The toolbox's folder on this machine, built on first use. It blocks."""
    if sys.platform != "linux":
        raise SetupError("the toolbox needs Linux; run the arena in a Linux virtual machine")
    recipe = sha256(repr((PROGRAMS, platform.machine(), PINS.read_text())).encode()).hexdigest()
    try:
        return built(f"toolbox-{recipe[:12]}", partial(_build, report=report))
    except OSError as error:
        raise SetupError(f"cannot build the toolbox: {error}; set ARENA_CACHE to a writable folder") from None


def packages() -> dict[str, str]:
    return dict(line.split("==") for line in PINS.read_text().split())


def _build(folder: Path, report: Report) -> None:
    from uv import find_uv_bin

    report(f"Building the toolbox, once, in {folder}")
    report("  fetching Python, OpenSSH and bubblewrap from conda-forge")
    from_conda_forge(PROGRAMS, folder, seen_as=TOOLBOX)
    report("  installing the solvers")
    python = folder / "bin" / "python"
    call(find_uv_bin(), "pip", "install", "--quiet", "--python", python, "--link-mode=copy", "--no-deps", "-r", PINS)
    report("  compiling")  # Sandboxes cannot write bytecode, and would compile each import afresh.
    call(python, "-I", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", folder / "lib" / "python3.12")
    (folder / "bin" / Path(GUEST_PYTHON).name).symlink_to("python")
    for script in (folder / "bin").iterdir():
        if not script.is_symlink() and (text := script.read_bytes()).startswith(b"#!"):
            script.write_bytes(text.replace(bytes(folder), TOOLBOX.encode()))
    call("chmod", "-R", "a+rX", folder)  # Whatever the umask: root's sandboxes run as another user.
