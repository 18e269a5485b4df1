"""The kinds of chart. One with nothing to draw is None."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import ceil, floor, log10

from markupsafe import Markup

from replays.analysis.results import CostPoint, Estimate
from replays.views.report.svg import COLOURS, WIDTH, Canvas, shortened, ticks, width

Scale = Callable[[float], float]
Shares = Mapping[str, Sequence[float | None]]  # By entrant, one for each column or part.

ROW, RIGHT, PLOT = 24, WIDTH - 20, 240
ACCENT = "#2563c9"


def intervals(title: str, estimates: Mapping[str, Estimate], hues: Mapping[str, str]) -> Markup | None:
    if not (known := {name: one for name, one in estimates.items() if one.value is not None}):
        return None
    canvas, top = Canvas(title), max(1.0, *(one.high or one.value or 0.0 for one in known.values()))
    x, bottom = _bars(canvas, list(known), top, "DAQ")
    for row, (name, one) in enumerate(known.items()):
        y = _middle(row)
        if one.low is not None and one.high is not None:
            canvas.path([(x(one.low), y), (x(one.high), y)], hues[name], stroke_width=6, opacity="0.4")
        canvas.shape("circle", cx=x(one.value or 0.0), cy=y, r=5, fill=hues[name])
    return canvas.finish(bottom)


def stack(title: str, shares: Shares, parts: Mapping[str, str], axis: str) -> Markup | None:
    """`parts` has each part's colour."""
    if not shares:
        return None
    canvas = Canvas(title)
    x, bottom = _bars(canvas, list(shares), 1.0, axis)
    for row, own in enumerate(shares.values()):
        start = 0.0
        for share, colour in zip(own, parts.values(), strict=True):
            if share:
                canvas.shape("rect", x=x(start), y=_middle(row) - 8, width=x(share) - x(0), height=16, fill=colour)
                start += share
    shown = [part for at, part in enumerate(parts.items()) if any(own[at] for own in shares.values())]
    return canvas.finish(canvas.key(bottom + 8, [(name.replace("_", " "), colour) for name, colour in shown]))


def heat(title: str, shares: Shares, columns: Sequence[str]) -> Markup | None:
    """A cell with no figure stays empty, which is not the same as 0."""
    if not (rows := {name: own for name, own in shares.items() if any(share is not None for share in own)}):
        return None
    canvas = Canvas(title)
    left = _names(canvas, list(rows), first=1, most=22)
    side = (WIDTH - left) / len(columns)
    for at, column in enumerate(columns):
        x = left + at * side
        canvas.text(x + side / 2, _middle(0), column, "middle")
        for row, own in enumerate(rows.values(), 1):
            if (share := own[at]) is not None:
                tile = {"x": x + 1, "y": _middle(row) - 11, "width": side - 2, "height": 22, "rx": 3}
                canvas.shape("rect", **tile, fill=ACCENT, opacity=f"{0.05 + 0.55 * share:.2f}")
                canvas.text(x + side / 2, _middle(row), f"{share:.0%}", "middle")
    return canvas.finish(_middle(len(rows)) + 16)


def curves(title: str, lines: Mapping[str, Sequence[tuple[float, float]]], hues: Mapping[str, str]) -> Markup | None:
    if not (lines := {name: points for name, points in lines.items() if points}):
        return None
    canvas = Canvas(title)
    y = _upright(canvas, max(daq for points in lines.values() for _, daq in points), "DAQ_alpha")
    x = _scale(1, 3, 48, RIGHT)
    bottom = _along(canvas, PLOT, {x(alpha): f"{alpha:g}" for alpha in (1, 1.5, 2, 2.5, 3)}, "alpha")
    for name, points in lines.items():
        canvas.path(((x(alpha), y(daq)) for alpha, daq in points), hues[name], stroke_width=2)
    return canvas.finish(canvas.key(bottom + 8, [(name, hues[name]) for name in lines]))


def frontier(title: str, points: Sequence[CostPoint], hues: Mapping[str, str]) -> Markup | None:
    if not any(costs := [point.cost_usd for point in points]):
        return None
    canvas = Canvas(title)
    y = _upright(canvas, max(point.daq for point in points), "DAQ")
    x, marks = _costs(min(costs), max(costs))
    bottom = _along(
        canvas, PLOT, {x(cost): f"${cost:,.10f}".rstrip("0").rstrip(".") for cost in marks}, "Mean cost of a session"
    )
    best = [(x(point.cost_usd), y(point.daq)) for point in points if point.efficient]
    steps = [corner for a, b in pairwise(best) for corner in (a, (b[0], a[1]), b)]
    canvas.path(steps, COLOURS["muted"], stroke_width=1.5, stroke_dasharray="4 4")
    for point in points:
        canvas.shape("circle", cx=x(point.cost_usd), cy=y(point.daq), r=6, fill=hues[point.entrant])
    names = [(one.entrant + " (cost is a lower bound)" * one.cost_is_lower_bound, hues[one.entrant]) for one in points]
    return canvas.finish(canvas.key(bottom + 8, names))


def _costs(least: float, most: float) -> tuple[Scale, list[float]]:
    """Costs that lie far apart get a logarithmic axis."""
    if least == 0 or most < 20 * least:
        return _scale(0, 1.05 * most, 48, RIGHT), ticks(1.05 * most)
    first, last = floor(log10(least)), ceil(log10(most))
    x = _scale(first, last, 48, RIGHT)
    return lambda cost: x(log10(cost)), [10.0**power for power in range(first, last + 1)]


def _scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda value: start + (value - low) / (high - low) * (end - start)


def _middle(row: int) -> float:
    return ROW * (row + 0.5) + 4


def _names(canvas: Canvas, names: Sequence[str], first: int = 0, most: int = 28) -> float:
    """One on each row. The result is where the plot can begin."""
    labels = [shortened(name, most) for name in names]
    left = min(WIDTH / 2, max(map(width, labels)) + 16)
    for row, label in enumerate(labels, first):
        canvas.text(left - 10, _middle(row), label, "end")
    return left


def _bars(canvas: Canvas, names: Sequence[str], top: float, axis: str) -> tuple[Scale, float]:
    x, end = _scale(0, top, _names(canvas, names), RIGHT), ROW * len(names) + 4
    for share in ticks(top):
        canvas.rule(x(share), 4, x(share), end)
    return x, _along(canvas, end, {x(share): f"{share:.0%}" for share in ticks(top)}, axis)


def _along(canvas: Canvas, y: float, marks: Mapping[float, str], axis: str) -> float:
    """The labels beneath a plot. The result is where they end."""
    for x, label in marks.items():
        canvas.text(x, y + 12, label, "middle", "muted")
    canvas.text((min(marks) + RIGHT) / 2, y + 30, axis, "middle", "muted")
    return y + 42


def _upright(canvas: Canvas, top: float, axis: str) -> Scale:
    y = _scale(0, max(1, top), PLOT, 32)
    canvas.text(8, 10, axis, colour="muted")
    for share in ticks(max(1, top)):
        canvas.rule(48, y(share), RIGHT, y(share))
        canvas.text(42, y(share), f"{share:.0%}", "end", "muted")
    return y
