"""Reads labels from a CSV file. docs/analyses.md gives the columns."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec

from arena.annotate.subject import BadLabel, NoSuchEvent, Subject
from arena.errors import UsageError
from replays.analysis.results import CATEGORIES, RULES
from replays.events import Annotated
from replays.labels import LETTERS, Chain, Chains, Miss, Misses, Mistake, Mistakes, Step
from replays.state.experiment import Experiment

MAX_BYTES = 64 << 20
COLUMNS = ("session", "label", "events", *LETTERS.lower(), "fact", "note", "source")
NEEDED = {"session", "label"}
NONE_FOUND = {"no_chains": Chains, "no_errors": Mistakes, "no_misses": Misses}
Row = defaultdict[str, str]


def read_sheet(path: Path, experiment: Experiment, source: str, by_model: bool) -> list[tuple[str, Annotated]]:
    sessions: dict[str, list[tuple[int, Row]]] = defaultdict(list)
    for line, row in _rows(path):
        sessions[row["session"]].append((line, row))
    if not sessions:
        raise UsageError(f"{path}: it holds no labels")
    found: dict[tuple[str, str, Any], list[Any]] = defaultdict(list)
    for session, rows in sessions.items():
        state = experiment.state.sessions.get(session)
        if not state or not state.verdicts:
            raise UsageError(f"{path}, line {rows[0][0]}: the log has no session {session!r} with a verdict")
        subject = Subject(experiment, session)
        for line, row in rows:
            try:
                aspect, items = _label(row, subject)
                _add(found[session, source_named(row["source"] or source), aspect], items)
            except NoSuchEvent as error:
                hint = f"`arena replay LOG {session}` gives each step's events after `seq:`"
                raise UsageError(f"{path}, line {line}: {error}; {hint}") from None
            except BadLabel as error:
                raise UsageError(f"{path}, line {line}: {error}") from None
    return [
        (session, Annotated(name, by_model, aspect(tuple(items)))) for (session, name, aspect), items in found.items()
    ]


def source_named(name: str) -> str:
    if name == RULES:
        raise UsageError(f"the source {RULES!r} stands for the verifier's own categories; choose another with --source")
    return name


def _rows(path: Path) -> Iterator[tuple[int, Row]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path}: a file of labels may have {MAX_BYTES >> 20} MiB at most")
        lines = _table(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 at byte {error.start}; save it as CSV UTF-8") from None
    except (OSError, csv.Error) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', error)}") from None
    header = [name.lower() for name in lines[0][1]] if lines else []
    if not set(header) >= NEEDED or any(header.count(name) > 1 for name in COLUMNS):
        raise UsageError(f"{path}: a line above the labels must name the columns, once each: {', '.join(COLUMNS)}")
    for line, cells in lines[1:]:
        if any(cells[len(header) :]):
            raise UsageError(f"{path}, line {line}: it has more cells than there are columns")
        cells = [re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells]  # As pandas writes a column with gaps.
        yield line, defaultdict(str, zip_longest(header, cells[: len(header)], fillvalue=""))


def _table(text: str) -> list[tuple[int, list[str]]]:
    """Each row with its line's number, from the header on. Titles above that are passed over."""
    lines = io.StringIO(text).readlines()
    for above, line in enumerate(lines):
        if {cell.strip() for cell in re.split("[,;\t]", line.lower().replace('"', ""))} >= NEEDED:
            # Spreadsheets save with semicolons wherever the comma is the decimal mark.
            reader = csv.reader(
                lines[above:], delimiter=max(",;\t", key=line.count), skipinitialspace=True, strict=True
            )
            return [(above + reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    return []


def _label(row: Row, subject: Subject) -> tuple[type, list[Any]]:
    label = row["label"]
    if aspect := NONE_FOUND.get(label.lower()):
        return aspect, []
    if label.lower() == "chain":
        return Chains, [subject.chain(_chain(row))]
    if label.lower() == "selector_missed":
        return Misses, [subject.miss(Miss(row["fact"], seq, row["note"])) for seq in _events(row)]
    if category := next((one for one in CATEGORIES if one == label.upper()), None):
        return Mistakes, [subject.mistake(Mistake(category, _events(row), row["note"]))]
    raise BadLabel(f"{label!r} is none of {', '.join(['chain', *CATEGORIES, 'selector_missed', *NONE_FOUND])}")


def _chain(row: Row) -> Chain:
    if not row.keys() >= set(LETTERS.lower()):
        raise BadLabel(f"a chain needs the columns {', '.join(LETTERS)}")
    events, cells = _events(row), [row[letter] for letter in LETTERS.lower()]
    grades = list(filter(None, cells))
    if cells[: len(grades)] != grades or not set(grades) <= {"1", "2", "3"}:
        raise BadLabel("grades are 1, 2 or 3, from H on, and end at the first step that was not taken")
    steps = (msgspec.convert({"grade": int(grade), "events": events[1:] or events}, Step) for grade in grades)
    return Chain(events[0], tuple(steps), row["note"])


def _events(row: Row) -> tuple[int, ...]:
    if not re.fullmatch(r"\d{1,18}(,?\s+\d{1,18})*", row["events"]):  # 1,234 could be one event or two.
        raise BadLabel(f"`events` takes event numbers with spaces between them, not {row['events']!r}")
    return tuple(map(int, row["events"].replace(",", "").split()))


def _add(found: list[Any], items: list[Any]) -> None:
    for item in items:
        if isinstance(item, Chain) and any(chain.opportunity == item.opportunity for chain in found):
            raise BadLabel(f"the opportunity at event {item.opportunity} already has a chain")
        if item not in found:
            found.append(item)
