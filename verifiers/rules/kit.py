"""Reading a client's files, and checking a plan's shape. It holds no rule, so solvers may read with it too."""

import csv
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

Violations = Iterator[tuple[str, str]]
"""Each broken rule's id, with a message."""
Terms = Mapping[str, Any]
Plan = dict[str, Any]
Row = dict[str, str]

TOLERANCE = 1e-6
LARGEST = 1e12


def table(path: Path, sheet: str | None = None) -> list[Row]:
    """The rows of a CSV file or of a workbook's sheet, by heading. Every cell is text, and an empty one is ""."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    from openpyxl import load_workbook

    book = load_workbook(path, data_only=True)
    rows = book[sheet or book.sheetnames[0]].values
    headings, *body = (["" if cell is None else str(cell) for cell in row] for row in rows)
    return [dict(zip(headings, row, strict=True)) for row in body]


def keyed(rows: list[Row], column: str) -> dict[str, Row]:
    return {row[column]: row for row in rows}


def latest(rows: list[Row], column: str, version: str) -> list[Row]:
    """Of the rows that agree in `column`, the one with the highest number in `version`."""
    return list(keyed(sorted(rows, key=lambda row: float(row[version])), column).values())


def corrected(master: dict[str, Row], changes: list[Row], column: str, day: str) -> dict[str, Row]:
    """A master file as it stands on `day`. A change has `effective`, an ISO date, and `field` and `value`."""
    rows = {name: dict(row) for name, row in master.items()}
    for change in sorted(changes, key=lambda change: change["effective"]):
        if change["effective"] <= day:
            rows[change[column]][change["field"]] = change["value"]
    return rows


def document(path: Path) -> Any:
    return json.loads(path.read_bytes())


def minutes(time: str | float) -> float:
    """Minutes after midnight, from "07:30" or from a number of minutes."""
    hours, _, rest = str(time).rpartition(":")
    return 60 * float(hours or 0) + float(rest)


def exceeds(amount: float, limit: float) -> bool:
    """Whether `amount` is over `limit` by more than TOLERANCE: relative to the limit, or absolute below 1."""
    return amount > limit + TOLERANCE * max(1, abs(limit))


class Misshapen(ValueError):
    """The judge reports this under the rule `format`."""


class Number(NamedTuple):
    name: str
    least: float
    whole: bool = False


NUMBER = Number("a number", -LARGEST)
AMOUNT = Number("a number, not negative", 0)
COUNT = Number("a whole number, not negative", 0, whole=True)


def shaped(value: Any, shape: Any, where: str = "plan") -> Any:
    """A clean copy of `value`, which must have this shape. Raises `Misshapen`.

    A shape is NUMBER, AMOUNT or COUNT; a frozenset of the ids allowed; `[shape]`, a list; `{frozenset: shape}`, an
    object keyed by any of those ids; or `{"key": shape, "optional?": shape}`, a record, whose other keys are dropped.
    """

    def require(holds: bool, what: str) -> None:
        if not holds:
            raise Misshapen(f"{where} must be {what}, not {value!r:.60}")

    if isinstance(shape, Number):
        require(type(value) in (int, float) and shape.least - TOLERANCE <= value <= LARGEST, shape.name)
        require(not shape.whole or abs(value - round(value)) <= TOLERANCE, shape.name)
        return round(value) if shape.whole else max(value, shape.least)
    if isinstance(shape, frozenset):
        require(isinstance(value, str) and value in shape, "a known id, as text")
        return value
    if isinstance(shape, list):
        require(isinstance(value, list), "a list")
        return [shaped(item, shape[0], f"{where}[{index}]") for index, item in enumerate(value)]
    require(isinstance(value, dict), "an object")
    if isinstance(ids := next(iter(shape)), frozenset):
        return {
            shaped(key, ids, f"a key of {where}"): shaped(value[key], shape[ids], f"{where}.{key}") for key in value
        }
    fields = {key.rstrip("?"): part for key, part in shape.items() if key[-1] != "?" or key[:-1] in value}
    return {key: shaped(value.get(key), part, f"{where}.{key}") for key, part in fields.items()}
