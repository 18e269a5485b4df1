"""Fills in the report's template."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from replays.terminal import counted, percent, safe
from replays.views.report.content import Content
from replays.views.tables.formats import FORMATS
from replays.views.tables.table import parts


def page(content: Content, packed: Iterable[tuple[str, str]] | None = None) -> Iterator[str]:
    """In pieces, so that only one session is in memory at a time. With none `packed`, it is the public page."""
    script = _assets("page.js") if packed is None else _assets("page.js", "session.js", "finder.js")
    return _template().generate(
        content=content,
        private=packed is not None,
        packed=packed or (),
        formats=FORMATS.values(),
        style=_assets("report.css") if packed is None else _assets("report.css", "session.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    environment.filters |= {"counted": counted, "percent": percent, "parts": parts, "quote": quote}
    return environment.get_template("report.html")


def _assets(*names: str) -> Markup:
    return Markup("\n".join((files(__package__) / "templates" / name).read_text(encoding="utf-8") for name in names))
