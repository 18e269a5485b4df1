"""What commands have in common."""

import sys
from pathlib import Path

import click

PATH = click.Path(path_type=Path)
log_argument = click.argument("log", type=PATH)
logs_argument = click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: object) -> None:
    import msgspec

    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n")
