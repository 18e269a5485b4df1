"""What generators share: their instructions, and files as clients keep them, the same to the byte on any Python."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from html import escape
from random import Random
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

Rows = Sequence[Mapping[str, Any]]
OOXML = "http://schemas.openxmlformats.org"
SHEETS = f"{OOXML}/spreadsheetml/2006/main"
LINKS = f"{OOXML}/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats-"


class Draw(NamedTuple):
    """One case that a generator is to make."""

    task: str
    case: str
    full: bool
    terms: Mapping[str, Any]
    dice: Random
    world: Random  # Starts the same in each of the task's cases, for what they have in common.


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def csv_file(rows: Rows) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def emails(*messages: tuple[str, str, str, str]) -> bytes:
    """Each message is its date, its sender's role, its subject and its body."""
    letters = (f"Date: {day}\nFrom: {role}\nSubject: {subject}\n\n{body}\n" for day, role, subject, body in messages)
    return "\n----\n\n".join(letters).encode()


def json_file(value: object) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"


def xlsx_file(sheets: Mapping[str, Rows]) -> bytes:
    """Written here, and not compressed, since a library's bytes change with the clock and with its version."""
    paths = [f"worksheets/sheet{number}.xml" for number in range(1, len(sheets) + 1)]
    tabs = "".join(f'<sheet name="{escape(name)}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1))
    kinds = {"workbook.xml": "sheet.main"} | dict.fromkeys(paths, "worksheet")
    types = f'<Default Extension="rels" ContentType="{MEDIA}package.relationships+xml"/>' + "".join(
        f'<Override PartName="/xl/{path}" ContentType="{MEDIA}officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in kinds.items()
    )
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">{types}</Types>',
        "_rels/.rels": _links("officeDocument", ["xl/workbook.xml"]),
        "xl/workbook.xml": f'<workbook xmlns="{SHEETS}" xmlns:r="{LINKS}"><sheets>{tabs}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": _links("worksheet", paths),
    } | {f"xl/{path}": _sheet(rows) for path, rows in zip(paths, sheets.values(), strict=True)}
    with ZipFile(packed := io.BytesIO(), "w") as book:
        for path, xml in parts.items():
            book.writestr(ZipInfo(path), f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}')
    return packed.getvalue()


def _links(kind: str, targets: Sequence[str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{LINKS}/{kind}" Target="{to}"/>' for n, to in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>'


def _sheet(rows: Rows) -> str:
    headings = list(rows[0])
    lines = [headings, *([row.get(heading, "") for heading in headings] for row in rows)]
    body = "".join(f"<row>{''.join(map(_cell, line))}</row>" for line in lines)
    return f'<worksheet xmlns="{SHEETS}"><sheetData>{body}</sheetData></worksheet>'


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return f"<c><v>{value}</v></c>"
