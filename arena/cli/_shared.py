"""What commands have in common."""

import re
import shlex
import shutil
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from replays.scoring.scores import Scores

_UNESCAPED = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # JSON allows these raw, and a terminal obeys them.


class Number(click.ParamType[Any]):
    """A range that --help does not spell out."""

    name = "n"

    def __init__(self, within: click.IntRange | click.FloatRange) -> None:
        self._within = within

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = self._within.convert(value, param, ctx)
        return number if number == number else self.fail("nan is not a number.", param, ctx)  # It passes any range.


COUNT = Number(click.IntRange(min=1))
POSITIVE = Number(click.FloatRange(0, 1e12, min_open=True, max_open=True))
CAP = Number(click.FloatRange(1, 1e12))
PATH = click.Path(path_type=Path)
log_argument = click.argument("log", type=PATH)
logs_argument = click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=PATH)
references_option = click.option(
    "--references", metavar="FILE", help='Reference objectives in place of the tasks\' own: {"TASK": {"CASE": 12.5}}.'
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def program() -> str:
    """How to type this program in a hint. After `make run` it is not on the PATH."""
    return shlex.quote(sys.argv[0]) if Path(sys.argv[0]).name == "arena" and not shutil.which("arena") else "arena"


def next_steps(hints: Mapping[str, str]) -> str:
    """`hints` has each command's arguments, and what it is for."""
    width = max(map(len, hints))
    return "\n".join(["Next:", *(f"  {program()} {line:{width}}  # {use}" for line, use in hints.items())])


def warn_of_references(file: str | None, tasks: Collection[str]) -> None:
    from replays.terminal import safe
    from scenarios.references import doubt

    if file and (warning := doubt(Path(file), tasks)):
        print(safe(warning), file=sys.stderr)


def print_json(document: object) -> None:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(document), indent=2).decode()
    sys.stdout.buffer.write(_UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n")


def print_scores(scores: "Scores", as_json: bool) -> None:
    if as_json:
        print_json(scores)
    else:
        from replays.scoring.scoreboard import scoreboard
        from replays.terminal import console

        console().print(scoreboard(scores))
