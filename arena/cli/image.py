import sys
from pathlib import Path

import click

from arena.cli._shared import PATH


@click.command(short_help="Write the image that Kubernetes sandboxes run.")
@click.argument("file", type=PATH)
def image(file: Path) -> None:
    """Write the toolbox and the compiler to FILE, a new tar archive of about 2 GB.

    \b
    Example:
      arena image root.tar
      podman import root.tar registry.example.org/or-arena:1
      podman push registry.example.org/or-arena:1
    """
    from arena.errors import UsageError
    from sandboxes.launchers._pod import write_image

    try:
        write_image(file, lambda text: print(text, file=sys.stderr))
    except OSError as error:
        raise UsageError(f"{error.filename or file}: {error.strerror}") from None
