"""A small SVG canvas. A drawing carries its own colours and key, so it stands alone; the page's CSS restyles it."""

from collections.abc import Iterable, Sequence
from math import ceil, floor, log10

from markupsafe import Markup, escape

from replays.terminal import safe

WIDTH = 460
FONT = 12
LETTER = 6.4  # The mean width of a Latin letter, with some to spare.
COLOURS = {"paper": "#ffffff", "ink": "#1a2029", "muted": "#5d6877", "line": "#e2e6ec"}


class Canvas:
    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []

    def shape(self, tag: str, content: str = "", /, **attributes: object) -> None:
        written = (
            f'{name.strip("_").replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
            for name, value in attributes.items()
        )
        self._parts.append(f"<{tag} {' '.join(written)}>{_text(content)}</{tag}>")

    def text(self, x: float, y: float, words: str, anchor: str = "start", colour: str = "ink") -> None:
        """`y` is the middle of the line."""
        self.shape("text", words, x=x, y=y + 4, text_anchor=anchor, fill=COLOURS[colour], class_=colour)

    def rule(self, x1: float, y1: float, x2: float, y2: float) -> None:
        self.shape("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=COLOURS["line"], class_="line")

    def path(self, points: Iterable[tuple[float, float]], colour: str, **style: object) -> None:
        self.shape(
            "polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), fill="none", stroke=colour, **style
        )

    def key(self, y: float, entries: Sequence[tuple[str, str]]) -> float:
        """Draw each name beside its colour from `y` down, and say where that ends."""
        x = 8.0
        for name, colour in entries:
            label = shortened(name, 60)
            if x > 8 and x + 14 + width(label) > WIDTH:
                x, y = 8.0, y + 18
            self.shape("circle", cx=x + 4, cy=y, r=4.5, fill=colour)
            self.text(x + 14, y, label)
            x += 28 + width(label)
        return y + 12

    def finish(self, height: float) -> Markup:
        size = f'width="{WIDTH}" height="{height:.0f}"'
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {height:.0f}" role="img" '
            f'font-family="Liberation Sans, Arial, sans-serif" font-size="{FONT}"><title>{_text(self._title)}</title>'
            f'<rect {size} fill="{COLOURS["paper"]}" class="paper"/>{"".join(self._parts)}</svg>'
        )


def width(text: str) -> float:
    return sum(FONT if ord(letter) > 0x2E7F else LETTER for letter in text)


def shortened(name: str, most: int) -> str:
    """Long names often differ only at the end, so it is the middle that goes."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def ticks(top: float) -> list[float]:
    """Round numbers from 0 to at most `top`."""
    unit = 10.0 ** floor(log10(top / 5))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10) if top / (unit * size) <= 5)
    return [round(step * number, 12) for number in range(ceil(top / step + 1e-9))]


def _text(words: str) -> str:
    return str(escape(safe(words).translate({0xFFFE: None, 0xFFFF: None})))  # XML has no way to write these two.
