"""A table whose cells keep their values, so that each format can write them in its own way."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from replays.analysis.results import Estimate
from replays.terminal import dollars, percent

Kind = Literal["text", "count", "rate", "estimate", "dollars", "number"]
Value = str | int | float | Estimate | None


class Count(Struct, frozen=True):
    """A count that leads, in the report, to the sessions behind it."""

    value: int
    where: Mapping[str, str]  # The report's filters.


Cell = Value | Count


class Table(Struct, frozen=True):
    name: str  # Of its files.
    title: str
    columns: Mapping[str, Kind]  # By heading.
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def table(name: str, title: str, columns: Mapping[str, Kind], rows: Iterable[Sequence[Cell]], note: str = "") -> Table:
    return Table(name, title, columns, list(rows), note)


def columns(kind: Kind, *headings: str) -> dict[str, Kind]:
    return dict.fromkeys(headings, kind)


def value_of(cell: Cell) -> Value:
    return cell.value if isinstance(cell, Count) else cell


def parts(cell: Cell, kind: Kind) -> tuple[str, str]:
    """The cell for people to read: its figure, and its interval if it has one."""
    match value := value_of(cell):
        case None:
            return "-", ""
        case str():
            return value, ""
        case Estimate():
            return percent(value.value), "" if value.low is None else f"[{percent(value.low)}, {percent(value.high)}]"
    if kind in ("rate", "dollars"):
        return (percent if kind == "rate" else dollars)(value), ""
    return format(value, "," if kind == "count" else ".8g"), ""


def shown(cell: Cell, kind: Kind) -> str:
    return " ".join(filter(None, parts(cell, kind)))
