"""What commands have in common."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from replays.scores import Scores

_UNESCAPED = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # JSON allows these raw, and a terminal obeys them.

COUNT = click.IntRange(min=1)
POSITIVE = click.FloatRange(0, 1e12, min_open=True)
PATH = click.Path(path_type=Path)
log_argument = click.argument("log", type=PATH)
logs_argument = click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: object) -> None:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(document), indent=2).decode()
    sys.stdout.buffer.write(_UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n")


def print_scores(scores: "Scores", as_json: bool) -> None:
    if as_json:
        print_json(scores)
    else:
        from replays.scoreboard import scoreboard
        from replays.terminal import console

        console().print(scoreboard(scores))
