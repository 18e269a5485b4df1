"""Reads VRPLIB (TSPLIB 95) and Solomon files into one form: lower-case keywords, and a row for each node."""

import re
from typing import Any

import numpy as np
from vrplib.parse import parse_solomon

MAX_NODES = 2001
KEYWORD = re.compile(r"([A-Za-z]\w*)\s*:\s*(.*)")
# Each triangle by rows, and its distance from the diagonal. By columns, one triangle is the other by rows.
TRIANGLES = {
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), (np.triu_indices, 1)),
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), (np.tril_indices, -1)),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), (np.triu_indices, 0)),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), (np.tril_indices, 0)),
}
Rows = list[list[str]]


def is_solomon(text: str) -> bool:
    return bool(re.match(r"\s*.+\n\s*VEHICLE\s+NUMBER\s+CAPACITY", text[:1000]))


def read_solomon(text: str) -> dict[str, Any]:
    """vrplib would read a bad cell as -1, and takes the first row for the depot whatever its number."""
    rows = list(filter(None, map(str.split, text.rpartition("TIME")[2].splitlines())))
    for due, row in enumerate(rows):
        if odd := [cell for cell in row if not re.fullmatch(r"-?[0-9]+", cell)]:
            raise ValueError(f"Solomon's table holds whole numbers only, but this one has {odd[0]!r}")
        if len(row) != 7:
            raise ValueError(f"the row of customer {row[0]} has {len(row)} numbers, not 7")
        if int(row[0]) != due:
            raise ValueError(f"rows are numbered from 0, the depot, but {row[0]} stands where {due} is due")
    size = _size(len(rows))
    try:
        return {"dimension": size, **parse_solomon(text, compute_edge_weights=False)}
    except (RuntimeError, IndexError, TypeError) as error:
        raise ValueError(f"it cannot be read: {error}") from None


def read_vrplib(text: str) -> dict[str, Any]:
    """Not by vrplib, which drops each row's node number unread and knows two of the nine matrix layouts."""
    found, sections = _split(text)
    size = found["dimension"] = _size(found.get("dimension", len(sections.get("demand", ()))))
    for name, rows in sections.items():
        if name == "edge_weight":
            found[name] = _matrix(_numbers(name, rows), size, found.get("edge_weight_format"))
        elif name == "depot":
            found[name] = [node for node in _numbers(name, rows) if node != -1]
        else:
            found[name] = _by_node(name, rows, size)
    return found


def _split(text: str) -> tuple[dict[str, Any], dict[str, Rows]]:
    keywords: dict[str, Any] = {}
    sections: dict[str, Rows] = {}
    rows: Rows | None = None
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line == "EOF":
            break
        if not line or line.startswith("#"):
            continue
        if heading := re.fullmatch(r"(\w+)_SECTION\s*:?", line) or KEYWORD.fullmatch(line):
            name = heading[1].lower()
            if name == "comment":
                keywords[name] = f"{keywords.get(name, '')} {heading[2]}"
            elif name in keywords or name in sections:
                raise ValueError(f"{name.upper()} is given twice")
            elif heading.re is KEYWORD:
                keywords[name], rows = _typed(heading[2]), None
            else:
                rows = sections[name] = []
        elif rows is None:
            raise ValueError(f"it cannot be read: line {number} is no keyword, and is in no section")
        else:
            rows.append(line.split())
    return keywords, sections


def _size(nodes: object) -> int:
    if not (isinstance(nodes, int) and 2 <= nodes <= MAX_NODES):
        raise ValueError(f"it has {nodes} nodes; from 2 to {MAX_NODES:,} can be imported")
    return nodes


def _typed(word: str) -> int | float | str:
    try:
        return int(number) if (number := float(word)).is_integer() else number
    except ValueError:
        return word


def _numbers(name: str, rows: Rows) -> list[Any]:
    numbers = [_typed(word) for row in rows for word in row]
    if odd := [word for word in numbers if isinstance(word, str)]:
        raise ValueError(f"{name.upper()}_SECTION holds {odd[0]!r}, which is not a number")
    return numbers


def _by_node(name: str, rows: Rows, size: int) -> Any:
    ordered = sorted(_numbers(name, [row]) for row in rows)
    if [row[0] for row in ordered] != list(range(1, size + 1)):
        raise ValueError(f"{name.upper()}_SECTION must have one line for each node, numbered from 1 to {size}")
    if len({*map(len, ordered)}) > 1:
        raise ValueError(f"the lines of {name.upper()}_SECTION differ in length")
    return np.array([row[1] if len(row) == 2 else row[1:] for row in ordered])


def _matrix(numbers: list[Any], size: int, layout: Any) -> Any:
    """The numbers are one stream, however they are wrapped."""
    if layout == "FULL_MATRIX":
        rows, columns = np.indices((size, size)).reshape(2, -1)
    elif layout in TRIANGLES:
        triangle, offset = TRIANGLES[layout]
        rows, columns = triangle(size, offset)
    else:
        raise ValueError(f"EDGE_WEIGHT_FORMAT must be one of FULL_MATRIX, {', '.join(TRIANGLES)}")
    if len(numbers) != len(rows):
        raise ValueError(f"EDGE_WEIGHT_SECTION has {len(numbers)} numbers, but {layout} needs {len(rows)}")
    matrix = np.zeros((size, size), np.array(numbers).dtype)
    matrix[columns, rows] = numbers  # The mirror image, which a full matrix then overwrites.
    matrix[rows, columns] = numbers
    return matrix
