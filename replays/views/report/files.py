"""A report's tables and charts as files that stand alone."""

from collections.abc import Iterator
from importlib.util import find_spec

from replays.views.report.content import Content
from replays.views.tables.formats import FORMATS

PNG_SCALE = 4  # About 300 dots an inch, across a page.


def can_convert() -> bool:
    return find_spec("vl_convert") is not None


def files(content: Content) -> Iterator[tuple[str, bytes]]:
    for section in content.sections.values():
        for table in (one for one in (*section.tables, *section.details) if one.rows):
            yield from ((f"{table.name}.{suffix}", write(table).encode()) for suffix, write in FORMATS.values())
        for figure in section.figures:
            yield f"{figure.name}.svg", figure.svg.encode()
            if can_convert():
                import vl_convert

                yield f"{figure.name}.png", vl_convert.svg_to_png(figure.svg, scale=PNG_SCALE)
                yield f"{figure.name}.pdf", vl_convert.svg_to_pdf(figure.svg)
