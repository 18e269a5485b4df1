"""The ways to launch a sandbox. Each module offers `launcher(options)`."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from sandboxes.spec import Launcher, SetupError

NAMES = ("local", "qemu", "ssh", "container", "slurm", "kubernetes")
ON_THIS_MACHINE = ("local", "qemu", "container")


def make_launcher(name: str, options: Mapping[str, Any]) -> Launcher:
    if name not in NAMES:
        raise SetupError(f"this release has no sandbox {name!r}; it has {', '.join(NAMES)}")
    launcher: Launcher = import_module(f"{__name__}.{name}").launcher(options)
    return launcher
