import sys
from pathlib import Path
from typing import Any

import click

from arena.cli._shared import COUNT, PATH


@click.command(short_help="Check that this machine can run sessions.")
@click.option("--sandbox", metavar="NAME", help="The launcher to try out. [default: local]")
@click.option("--config", type=PATH, help="A run's TOML file, for its launcher, resources and keys.")
@click.option("--cpus", type=COUNT, help="For each session.")
@click.option("--memory", "memory_mib", type=COUNT, metavar="MIB", help="For each session.")
def doctor(config: Path | None, **flags: Any) -> None:
    """Start a sandbox as a run would, and say what holds each limit, which launchers are here, and which keys are set.

    It exits with 1 if that sandbox does not work. Keys are never shown.

    \b
    Example:
      arena doctor --sandbox qemu
    """
    import trio

    from arena.config import load_settings
    from arena.runs.doctor import examine

    sys.exit(0 if trio.run(examine, load_settings(config, flags)) else 1)
