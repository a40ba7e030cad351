"""The cycles of all operations against a size. Every marker stands at its true place."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FixedLocator, LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox, ScaledTranslation

from sikem4.report import conditions, variation
from sikem4.report.comparison import Comparison
from sikem4.report.plots import footnote, labels
from sikem4.report.plots.series import LEGEND_ROWS, Series, short
from sikem4.report.results import Result, group_by

_POINTS_PER_INCH = 72
_MOST_LABELS = 80  # beyond that many markers, only stored results get one
_MOST_NAMES = 3  # in one label
_LEAST_LOG_SPAN = 8
_LEAST_MARGIN = 0.05  # so that an axis does not blow up a difference that is within the cycle model's error


@dataclass(frozen=True, eq=False)
class _Marker:
    series: Series
    result: Result
    point: labels.Point
    interval: tuple[float, float] | None
    level: int | None  # its scheme's, if no other of the series has it
    suffix: str  # the part of its scheme's name that varies within the series

    @property
    def tag(self) -> str:
        return f"L{self.level}" if self.level else self.suffix


def draw(
    comparison: Comparison, series: Sequence[Series], x_label: str, x_of: Callable[[Result], int | None]
) -> Figure | None:
    markers = [marker for each in series for marker in _markers(comparison, each, x_of)]
    if not markers:
        return None
    if len({marker.result.scheme for marker in markers}) == 1:
        markers = [replace(marker, level=None) for marker in markers]
    shown = list({id(marker.series): marker.series for marker in markers}.values())
    figure = _figure_with_legend(shown, len(markers))
    axes = figure.subplots()
    _scale(axes, markers)
    axes.set_xlabel(x_label)
    axes.set_ylabel(f"Cycles: {' + '.join(markers[0].result.operations)}")
    _join_levels(axes, markers)
    for marker in markers:
        look = marker.series.look
        if marker.interval:
            (x, y), (low, high) = marker.point, marker.interval
            reach = [[max(0, y - low)], [high - y]]  # the marker's means are rounded down
            axes.errorbar(x, y, reach, fmt="none", ecolor=look.colour, elinewidth=0.8, capsize=2)
        axes.plot(*marker.point, **_style(marker.series), zorder=3 + marker.series.modelled, clip_on=False)
    left_out = sum(len(each.results) for each in series) - len(markers)
    footnote.add(figure, _hints(markers, left_out), (marker.result for marker in markers))
    # Labels are placed on the page, so the layout must stand first, and stay.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    _label(axes, markers)
    return figure


def _markers(comparison: Comparison, series: Series, x_of: Callable[[Result], int | None]) -> Iterator[_Marker]:
    levels = {result.scheme: comparison.scheme(result).level for result in series.results}
    by_level = all(levels.values()) and len(set(levels.values())) == len(levels)
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*levels, strict=False))
    stem = "".join(letters[0] for letters in shared).rstrip("0123456789")
    for result in series.results:
        if result.total_cycles and (x := x_of(result)):
            point, level = (float(x), float(result.total_cycles)), levels[result.scheme] if by_level else None
            suffix = result.scheme.removeprefix(stem) if len(levels) > 1 else ""
            yield _Marker(series, result, point, variation.total_interval(result), level, suffix)


def _style(series: Series) -> dict[str, Any]:
    """A hollow marker has room for a filled one, and fills let through whatever lies below them."""
    return {
        "marker": series.look.shape,
        "markersize": series.look.size * (1.1 if series.modelled else 0.85),
        "linestyle": "",
        "color": series.look.colour,
        "markerfacecolor": "none" if series.modelled else to_rgba(series.look.colour, 0.55),
        "markeredgewidth": 1 if series.modelled else 0.6,
    }


def _join_levels(axes: Axes, markers: Sequence[_Marker]) -> None:
    """A thin line leads through the levels of each implementation."""
    rising = sorted((marker for marker in markers if marker.level), key=lambda marker: marker.tag)
    for (look, _), own in group_by(rising, lambda each: (each.series.look, each.result.implementation_label)).items():
        if own[1:]:
            xs, ys = zip(*(marker.point for marker in own), strict=True)
            axes.plot(xs, ys, color=look.colour, linewidth=0.6, alpha=0.45)


def _figure_with_legend(series: Sequence[Series], markers: int) -> Figure:
    """The legend stands to the right, with a heading for each origin. The figure grows with both."""
    entries: list[tuple[str, Series | None]] = []
    for heading, alike in group_by(series, lambda each: each.heading).items():
        entries += [(heading, None), *((each.label, each) for each in alike)]
    lines = [line for text, _ in entries for line in text.split("\n")]
    scale = max(1, math.sqrt(markers / 70))
    columns = math.ceil(len(lines) / (1.5 * LEGEND_ROWS * scale))
    width = 4.5 * scale + columns * (0.3 + 0.06 * max(map(len, lines)))
    height = max(3.6 * scale, 0.5 + 0.145 * math.ceil(len(lines) / columns))
    figure = Figure(figsize=(width, height), dpi=_POINTS_PER_INCH, layout="constrained")
    legend = figure.legend(
        [Line2D([], [], **_style(each)) if each else Line2D([], [], linestyle="") for _, each in entries],
        [" " * text.startswith("_") + text for text, _ in entries],  # matplotlib hides a label that starts with _
        loc="outside right upper",
        ncols=columns,
        handlelength=1,
        handletextpad=0.4,
        labelspacing=0.55,
    )
    for text, (_, each) in zip(legend.get_texts(), entries, strict=True):
        if not each:
            text.set(fontstyle="italic", color="#444444")
            text.set_transform(text.get_transform() + ScaledTranslation(-0.14, 0, figure.dpi_scale_trans))
    return figure


def _scale(axes: Axes, markers: Sequence[_Marker]) -> None:
    xs = [marker.point[0] for marker in markers]
    ys = [marker.point[1] for marker in markers]
    # The error bar of too few runs leaves the plot, rather than squeeze all else.
    for marker in markers:
        if marker.interval:
            y = marker.point[1]
            ys += [max(marker.interval[0], y / variation.WIDEST), min(marker.interval[1], y * variation.WIDEST)]
    axes.set(xscale=_scale_for(xs), yscale=_scale_for(ys))
    axes.set(xlim=_fit(axes.xaxis, xs), ylim=_fit(axes.yaxis, ys))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_major_formatter(EngFormatter())
    axes.grid(True)


def _scale_for(values: Sequence[float]) -> str:
    return "log" if max(values) >= _LEAST_LOG_SPAN * min(values) else "linear"


def _fit(axis: Axis, values: Sequence[float]) -> tuple[float, float]:
    """Choose the ticks, and return limits that leave the outermost markers room for a label."""
    low, high = min(values), max(values)
    if _scale_for(values) == "log":
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1, 3) if high < 2000 * low else (1,)))
        axis.set_minor_formatter(NullFormatter())
        margin = (high / low) ** 0.07
        return low / margin, high * margin
    axis.set_major_locator(MaxNLocator(6, steps=(1, 2, 5, 10), integer=True) if low < high else FixedLocator([low]))
    margin = max(0.1 * (high - low), _LEAST_MARGIN * high, 1)
    return max(0, low - margin), high + margin


def _hints(markers: Sequence[_Marker], left_out: int) -> Iterator[str]:
    if any(marker.series.modelled for marker in markers):
        yield "Hollow markers are modelled."
    if any(marker.level for marker in markers):
        yield "L1 to L5 are claimed security levels."
    if any(marker.interval for marker in markers):
        yield "Error bars are 95% intervals, for stored times that vary."
    if left_out:
        yield f"Rows left out for lack of a figure: {left_out}."


def _label(axes: Axes, markers: Sequence[_Marker]) -> None:
    def on_page(point: labels.Point) -> labels.Point:
        x, y = axes.transData.transform(point)
        return x, y

    obstacles = [labels.around(on_page(marker.point)) for marker in markers] + [
        Bbox([on_page((marker.point[0], end)) for end in marker.interval]).padded(2)
        for marker in markers
        if marker.interval
    ]
    if len(markers) > _MOST_LABELS:
        markers = [marker for marker in markers if marker.result.origin.stored][:_MOST_LABELS]
    places = [on_page(marker.point) for marker in markers]
    groups = [[markers[index] for index in group] for group in labels.overlapping(places)]
    # One scheme's markers above each other need their tag only once, at the top.
    tops = {_column(marker): marker for marker in sorted(markers, key=lambda marker: marker.point[1])}
    # Series that overlap at several places are named only at the highest.
    groups.sort(key=lambda group: group[0].point[1])
    named = {frozenset(marker.series.look for marker in group): group for group in groups}.values()
    lines = [line.get_path().transformed(axes.transData) for line in axes.lines if line.get_linestyle() == "-"]
    to_data, sheet = axes.transData.inverted().transform, labels.Sheet(axes.bbox, obstacles, lines)
    for group in sorted(groups, key=len, reverse=True):
        first, is_mixed = group[0], len({marker.tag for marker in group}) > 1
        is_named = len(group) > 1 and (is_mixed or not first.tag or group in named)
        text = _names(group) if is_named else short(first.tag) if tops[_column(first)] in group else ""
        if label := text and sheet.place(text, on_page(first.point), with_line=is_named):
            x, y = to_data(label.box.get_points().mean(axis=0))
            red, green, blue = (0.7 * part for part in to_rgb("#444444" if group[1:] else first.series.look.colour))
            axes.text(x, y, text, size=labels.FONT_SIZE, color=(red, green, blue), ha="center", va="center_baseline")
            if label.line:
                axes.plot(*to_data(label.line).T, color="#666666", linewidth=0.4)


def _column(marker: _Marker) -> tuple[str, str, float]:
    return marker.result.scheme, marker.tag, marker.point[0]


def _names(group: Sequence[_Marker]) -> str:
    """Markers that lie upon each other share a label, which names them by the first thing in which they differ."""
    tags, results = {marker.tag for marker in group}, [marker.result for marker in group]
    setups = conditions.differences(result.origin for result in results)
    choices = (
        Counter(result.scheme for result in results),
        Counter(result.implementation_label for result in results),
        Counter(result.origin.source for result in results),
        Counter(setups[result.origin] for result in results),
    )
    names = next((each for each in choices if len(each) > 1), choices[0])
    listed = ", ".join(short(name) + f" \N{MULTIPLICATION SIGN}{n}" * (n > 1) for name, n in names.items())
    tag = short(tags.pop()) if len(tags) == 1 and len(choices[0]) == 1 else ""
    return ": ".join(filter(None, (tag, listed if len(names) <= _MOST_NAMES else f"{len(group)} markers")))
