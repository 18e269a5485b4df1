"""Tables as Markdown, LaTeX and CSV. Text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import structs

from replays.analysis.results import Estimate
from replays.terminal import safe
from replays.views.tables.table import Cell, Kind, Table, parts, shown, value_of

LONG_TEXT = 40  # Characters. A LaTeX column with more is wrapped.
PAGE_ROWS = 36  # A LaTeX table cannot break across pages, so a longer one goes on in another.
_MARKDOWN = re.compile(r"[\\`*_<>|&~$]|\](?=[(\[])")
_STAND_INS = (
    "".join(rf"\providecommand{{\{part}rule}}{{\hline}}" for part in ("top", "mid", "bottom")),
    r"\providecommand{\resizebox}[3]{#3}",
)
_LATEX = {mark: f"\\{mark}" for mark in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the `\\` that ends a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≥": r"$\geq$",
}


def markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def text(words: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", _one_line(words))

    kinds = table.columns.values()
    rows = (line(map(text, map(shown, row, kinds))) for row in table.rows)
    head = line(map(text, table.columns)), line("---" if kind == "text" else "--:" for kind in kinds)
    return "\n".join([*head, *rows, "", text(f"{table.title}. {table.note}"), ""])


def latex(table: Table) -> str:
    """With booktabs it has better rules, and with graphicx a wide table is scaled to fit. It compiles with neither."""
    kinds = list(table.columns.values())
    layout = "".join(_layout(kind, [row[at] for row in table.rows]) for at, kind in enumerate(kinds))
    lines = [r"% Best with \usepackage{booktabs,graphicx}"]
    for start in range(0, len(table.rows) or 1, PAGE_ROWS):
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}"
        lines += [r"\begin{table}[htbp]", r"\centering", *_STAND_INS, rf"\caption{{{_tex(caption)}}}"]
        lines += [r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", _row(map(_tex, table.columns)), r"\midrule"]
        lines += (_row(map(_tex_cell, row, kinds)) for row in table.rows[start : start + PAGE_ROWS])
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    return "\n".join([*lines, ""])


def spreadsheet(table: Table) -> str:
    """Figures are not rounded, rates are fractions, and an interval's ends have columns of their own."""
    ends = {"estimate": ("", " low", " high")}
    head = [heading + end for heading, kind in table.columns.items() for end in ends.get(kind, ("",))]
    return csv_text([head, *(list(_values(row, table.columns.values())) for row in table.rows)])


FORMATS: dict[str, tuple[str, Callable[[Table], str]]] = {
    "markdown": ("md", markdown),
    "latex": ("tex", latex),
    "csv": ("csv", spreadsheet),
}


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(_csv_cell, row) for row in rows)
    return sheet.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        text = safe(value)
        # A spreadsheet would run these as formulas.
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return int(value) if isinstance(value, bool) else value


def _values(row: Sequence[Cell], kinds: Iterable[Kind]) -> Iterator[object]:
    for cell, kind in zip(row, kinds, strict=True):
        if kind == "estimate":
            yield from structs.astuple(cell if isinstance(cell, Estimate) else Estimate(None))
        else:
            yield value_of(cell)


def _one_line(text: str) -> str:
    return " ".join(safe(text).split())


def _tex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in _one_line(text))


def _tex_cell(cell: Cell, kind: Kind) -> str:
    figure, interval = map(_tex, parts(cell, kind))
    written = rf"{figure} {{\scriptsize {interval}}}" if interval else figure
    return written if kind == "text" else re.sub(r"-(?=\d)", "$-$", written)


def _layout(kind: Kind, cells: Sequence[Cell]) -> str:
    return "r" if kind != "text" else "p{7cm}" if any(len(shown(one, kind)) > LONG_TEXT for one in cells) else "l"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
