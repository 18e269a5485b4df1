"""The interactive replay: a list of steps beside the one that is chosen."""

from collections.abc import Iterator
from itertools import islice

from rich.console import Console, ConsoleOptions, RenderResult
from rich.layout import Layout
from rich.live import Live
from rich.panel import Panel
from rich.text import Text

from replays.views.replay.keyboard import keyboard
from replays.views.replay.session import Replay
from replays.views.replay.steps import Step
from replays.views.replay.text import GUTTER, details, heading, headline

POLL_SECONDS = 0.5
WIDE = 100  # Columns from which the list stands beside the step, rather than above it.
KEYS = "↑↓ step  space/b scroll  a ask  f failure  s stage  d diff (capitals go back)  g/G ends  w wire  l live  q quit"

JUMPS = {"a": "question", "f": "failure", "s": "stage", "d": "diff"}


class Viewer:
    def __init__(self, replay: Replay, following: bool) -> None:
        self._replay, self._steps = replay, replay.steps
        self._index = self._top = 0
        self._page = 1
        self._wire = False
        self._message = ""
        self._following = following
        self._follow()

    def press(self, key: str) -> None:
        self._message = ""
        match key:
            case "down" | "right" | "j" | "n" | "\n":
                self._go(self._index + 1)
            case "up" | "left" | "k" | "p":
                self._go(self._index - 1)
            case "home" | "g":
                self._go(0)
            case "end" | "G":
                self._go(len(self._steps))
            case "page down" | " ":
                self._top += self._page
            case "page up" | "b":
                self._top = max(0, self._top - self._page)
            case "w":
                self._wire = not self._wire
            case "l":
                self._following = not self._following
                self._follow()
            case _ if key.lower() in JUMPS:
                self._jump(JUMPS[key.lower()], back=key.isupper())

    def refresh(self) -> bool:
        if grown := self._replay.refresh():
            self._follow()
        return grown

    def _follow(self) -> None:
        if self._following:
            self._index, self._top = max(0, len(self._steps) - 1), 0

    def _go(self, index: int) -> None:
        self._index, self._top, self._following = max(0, min(index, len(self._steps) - 1)), 0, False

    def _jump(self, mark: str, back: bool) -> None:
        ahead = self._steps[: self._index][::-1] if back else self._steps[self._index + 1 :]
        if found := next((step for step in ahead if mark in step.marks), None):
            self._go(found.number - 1)
        else:
            self._message = f"No {'earlier' if back else 'later'} {mark}."

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width, height = console.width, console.height - 2
        body = Layout()
        if width >= WIDE:
            side = width * 2 // 5
            body.split_row(Layout(self._list(height), size=side), self._step(console, width - side, height))
        else:
            rows = max(3, height // 3)
            body.split_column(Layout(self._list(rows), size=rows), self._step(console, width, height - rows))
        top = heading(self._replay.score, self._steps)
        top = Text.assemble(("LIVE", "bold reverse"), " ", top) if self._following else top
        bottom = Text(self._message, "yellow") if self._message else Text(KEYS, "dim")
        screen = Layout()
        screen.split_column(Layout(_cropped([top]), size=1), body, Layout(_cropped([bottom]), size=1))
        yield screen

    def _list(self, height: int) -> Panel:
        rows = max(1, height - 2)
        first = max(0, min(self._index - rows // 2, len(self._steps) - rows))
        lines = [headline(step, self._steps, timed=False) for step in self._steps[first : first + rows]]
        if lines:
            lines[self._index - first].stylize("reverse")
        return Panel(_cropped(lines), border_style="dim")

    def _step(self, console: Console, width: int, height: int) -> Panel:
        if not self._steps:
            return Panel("This session has not started.", border_style="dim")
        step, rows = self._steps[self._index], max(1, height - 2)
        self._page = max(1, rows - 1)
        lines = list(islice(self._folded(step, console, width - 4), self._top + rows + 1))
        self._top = max(0, min(self._top, len(lines) - rows))
        return Panel(
            _cropped(lines[self._top : self._top + rows]),
            title=f"Step {step.number} of {len(self._steps)}",
            title_align="left",
            subtitle="space for more" if len(lines) > self._top + rows else None,
            subtitle_align="right",
            border_style="dim",
        )

    def _folded(self, step: Step, console: Console, width: int) -> Iterator[Text]:
        """Lazily, since a plan may be megabytes on one line."""
        yield headline(step, self._steps)
        indent = len(GUTTER)
        for line in details(step, self._wire):
            quoted = line.plain.startswith(GUTTER)
            margin, rest = (line[:indent], line[indent:]) if quoted else (line[:2], line[2:])
            for start in range(0, len(rest) or 1, 4096):
                yield from (margin + part for part in rest[start : start + 4096].wrap(console, max(8, width - indent)))


def view(replay: Replay, console: Console, following: bool) -> None:
    viewer = Viewer(replay, following)
    with keyboard() as pressed, Live(viewer, console=console, screen=True, auto_refresh=False) as live:
        size, keys = None, list[str]()
        while "q" not in keys:
            for key in keys:
                viewer.press(key)
            if viewer.refresh() or keys or size != console.size:
                size = console.size
                live.refresh()
            keys = pressed(POLL_SECONDS)


def _cropped(lines: list[Text]) -> Text:
    return Text("\n", no_wrap=True, overflow="ellipsis").join(lines)
