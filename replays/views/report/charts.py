"""The report's charts, as SVG. Their colours are the page's CSS variables, so one drawing serves light and dark."""

from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup
from msgspec.structs import asdict

from replays.analysis.results import CostPoint, EntrantStatistics
from replays.scoring.scores import EntrantScore

Row = dict[str, Any]
Cell = tuple[str, str, float | None]  # An entrant, a column and a share.

INK, MUTED, LINE, ACCENT = "var(--ink)", "var(--muted)", "var(--line)", "var(--accent)"
HUES = 12  # The page defines --hue-0 and so on.
WIDTH, ROW = 500, 28  # Two charts fit side by side.
THEME: Any = {
    "background": None,
    "padding": 6,
    "font": "Liberation Sans, Arial, sans-serif",  # vl-convert carries the first, so any machine lays it out alike.
    "view": {"stroke": None},
    "legend": {"disable": True},
    "text": {"fontSize": 12, "color": INK},
    "axis": {
        "labelColor": MUTED,
        "titleColor": MUTED,
        "gridColor": LINE,
        "domain": False,
        "ticks": False,
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelPadding": 8,
        "titlePadding": 10,
    },
}


def hue(position: int) -> str:
    return f"var(--hue-{position % HUES})"


class Charts:
    """Entrants keep one order and one colour throughout. A chart with nothing to draw is None."""

    def __init__(self, entrants: Sequence[str]) -> None:
        self._entrants = list(entrants)
        self._hues = alt.Scale(domain=self._entrants, range=[hue(at) for at in range(len(entrants))])

    def intervals(self, statistics: Iterable[EntrantStatistics]) -> Markup | None:
        rows = [{"entrant": one.entrant, **asdict(one.daq)} for one in statistics if one.daq.value is not None]
        if not rows:
            return None
        top = max(row["high"] or row["value"] for row in rows)
        chart = _chart(rows).encode(self._names(rows), self._colour())
        whiskers = chart.mark_rule(strokeWidth=6, strokeCap="round", opacity=0.35)
        dots = chart.mark_circle(size=110, opacity=1).encode(_share(alt.X, "value", "DAQ", top))
        return _svg(whiskers.encode(_share(alt.X, "low", "DAQ", top), x2="high:Q") + dots, ROW * len(rows) + 42)

    def alphas(self, entrants: Iterable[EntrantScore]) -> Markup | None:
        points = ((one.name, float(alpha), daq) for one in entrants for alpha, daq in one.daq_alpha.items())
        rows: list[Row] = [{"entrant": name, "alpha": at, "daq": daq} for name, at, daq in points if daq is not None]
        if not rows:
            return None
        x = alt.X("alpha:Q", title="alpha", scale=alt.Scale(domain=[1, 3]), axis=alt.Axis(grid=False, tickCount=5))
        y = _share(alt.Y, "daq", "DAQ_alpha", max(row["daq"] for row in rows))
        return _svg(_chart(rows).mark_line(strokeWidth=2, aria=False).encode(x, y, self._colour()), 300)

    def frontier(self, points: Sequence[CostPoint]) -> Markup | None:
        if not any(point.cost_usd for point in points):
            return None
        rows = [{"entrant": p.entrant, "cost": p.cost_usd, "daq": p.daq, "efficient": p.efficient} for p in points]
        costs = [point.cost_usd for point in points]
        wide = min(costs) > 0 and max(costs) > 20 * min(costs)
        axis = alt.Axis(format="$~r" if wide else "$,f", grid=False, tickCount=5)
        x = alt.X(
            "cost:Q", title="Mean cost of a session", axis=axis, scale=alt.Scale(type="log" if wide else "linear")
        )
        chart = _chart(rows).encode(x, _share(alt.Y, "daq", "DAQ", max(point.daq for point in points)))
        best = chart.transform_filter("datum.efficient")
        steps = best.mark_line(interpolate="step-after", strokeDash=[4, 4], color=MUTED, strokeWidth=1.5)
        dots = chart.mark_circle(size=130, opacity=1).encode(self._colour())
        return _svg(steps + dots + best.mark_text(dy=-14, dx=-6, align="left", limit=140).encode(text="entrant:N"), 300)

    def stack(self, cells: Iterable[Cell], parts: Sequence[str], title: str) -> Markup | None:
        """Bars whose parts have the colours --PART."""
        if not (rows := _rows(cells, parts)):
            return None
        colour = alt.Color("column:N", scale=alt.Scale(domain=parts, range=[f"var(--{part})" for part in parts]))
        bars = _chart(rows).mark_bar(height=ROW - 10, stroke="var(--card)", strokeWidth=1)
        chart = bars.encode(self._names(rows), _share(alt.X, "share", title), colour, order="position:Q")
        return _svg(chart, ROW * len({row["entrant"] for row in rows}) + 42)

    def heat(self, cells: Iterable[Cell], columns: Sequence[str]) -> Markup | None:
        """A cell with no figure stays empty, which is not the same as 0."""
        if not (rows := _rows(cells, columns)):
            return None
        axis = alt.Axis(orient="top", labelAngle=0, title=None, labelColor=INK, labelOverlap=False)
        x = alt.X("column:N", scale=alt.Scale(domain=columns, paddingInner=0.04), axis=axis)
        chart = _chart(rows).encode(x, self._names(rows))
        depth = alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.05, 0.62]))
        tiles = chart.mark_rect(color=ACCENT, cornerRadius=3, aria=False).encode(depth)
        figures = chart.mark_text().encode(alt.Text("share:Q", format=".0%"))
        return _svg(tiles + figures, ROW * len({row["entrant"] for row in rows}) + 24)

    def _names(self, rows: Sequence[Row]) -> alt.Y:
        present = {row["entrant"] for row in rows}
        scale = alt.Scale(domain=[name for name in self._entrants if name in present], paddingInner=0.1)
        short = "truncate(datum.label, 30, 'center')"  # Long names often differ only at the end.
        axis = alt.Axis(title=None, labelColor=INK, labelExpr=short, labelLimit=0, labelPadding=12)
        return alt.Y("entrant:N", scale=scale, axis=axis)

    def _colour(self) -> alt.Color:
        return alt.Color("entrant:N", scale=self._hues)


def _rows(cells: Iterable[Cell], columns: Sequence[str]) -> list[Row]:
    known = (cell for cell in cells if cell[2] is not None)
    return [{"entrant": e, "column": c, "share": share, "position": columns.index(c)} for e, c, share in known]


def _chart(rows: Sequence[Row]) -> alt.Chart:
    return alt.Chart({"values": rows})


def _share(channel: Any, field: str, title: str, top: float = 1) -> Any:
    scale = alt.Scale(domain=[0, max(1, top)], nice=False)
    return channel(f"{field}:Q", title=title, scale=scale, axis=alt.Axis(format=".0%", tickCount=5))


def _svg(chart: alt.Chart | alt.LayerChart, height: int) -> Markup:
    spec = chart.to_dict(validate=False) | {"width": WIDTH, "height": height, "autosize": "fit", "config": THEME}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))  # Vega escapes the text that it draws.
