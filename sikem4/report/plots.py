"""The comparison's three plots. Hollow markers and hatched bars stand for modelled cycles."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

from sikem4.errors import UserError
from sikem4.report import cited
from sikem4.report.comparison import Comparison
from sikem4.report.results import OWN_SOURCE, Result, group_by
from sikem4.report.table import UNKNOWN, one_line

try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
except ImportError:
    raise UserError("plots need matplotlib: run `pip install matplotlib` where sikem4 is installed") from None

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "hatch.linewidth": 0.6,
    "text.parse_math": False,  # names from users' files stay text
    "svg.hashsalt": "sikem4",  # the same results give the same file
}
_OUR_COLOURS = {"m4fspeed": "#d62728", "m4fstack": "#ff7f0e", "m4": "#1f77b4", "ref": "#8c564b"}
_COLOURS = (
    *("#222222", "#8a8a8a", "#c0c0c0", "#2ca02c", "#9467bd", "#17becf", "#bcbd22", "#98df8a", "#e377c2", "#393b79"),
    *("#637939", "#e7ba52", "#7b4173", "#aec7e8", "#ffbb78", "#ff9896", "#c49c94", "#006d6f", "#c5b0d5", "#843c39"),
)
_LEVEL_MARKERS = {1: "o", 2: "s", 3: "^", 4: "v", 5: "D", None: "X"}
_LEGEND_ROWS = 24
_OPERATION_TITLES = ("Key generation", "Encapsulation", "Decapsulation")


def draw(comparison: Comparison, image_format: str) -> dict[str, bytes]:
    """Each plot's name and file. The speed-up is left out if none of our results has a published rival."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figures = {
            "speed-up": _speed_up(comparison),
            "cycles-bytes": _cycles_against(
                comparison, "Bytes on the wire: public key plus ciphertext", lambda r: comparison.scheme(r).wire_bytes
            ),
            "cycles-stack": _cycles_against(
                comparison, "Stack in bytes: the largest of the three operations", lambda r: r.peak_stack
            ),
        }
        return {name: _encode(figure, image_format) for name, figure in figures.items() if figure}


def _encode(figure: Figure, image_format: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=image_format, dpi=160, metadata={"Date": None} if image_format == "svg" else None)
    return file.getvalue()


def _series(comparison: Comparison, results: Sequence[Result]) -> dict[str, list[Result]]:
    """Group results under their legend entries, which name no more than it takes to tell them apart."""
    sources = comparison.sources()

    def label(result: Result) -> str:
        origin = result.origin
        family = re.match(r"sike|bike|.[^0-9]*", result.scheme)
        name = family[0].rstrip("-_").upper() if family else result.scheme
        if origin.source == OWN_SOURCE or name == "SIKE":
            name += f" {result.implementation}"
        details = [
            "ours" + sources[origin].removeprefix(OWN_SOURCE) if origin.source == OWN_SOURCE else sources[origin]
        ]
        if origin.clock_mhz == cited.PAPER_168.clock_mhz:
            details.append(f"{origin.clock_mhz} MHz")
        if origin.modelled:
            details.append("modelled")
        return one_line(f"{name}: {', '.join(details)}")

    return group_by(results, label)


def _colours(comparison: Comparison) -> dict[str, str]:
    """Each series has one colour in all plots. Those that appear in both scatter plots get the clearest."""
    series = _series(comparison, sorted(comparison.results, key=lambda r: not comparison.scheme(r).wire_bytes))
    reserved, others = dict(_OUR_COLOURS), cycle(_COLOURS)
    colours = {}
    for label, (first, *_) in series.items():
        is_reserved = first.origin.source == OWN_SOURCE and first.implementation in reserved
        colours[label] = reserved.pop(first.implementation) if is_reserved else next(others)
    return colours


def _cycles_against(comparison: Comparison, x_label: str, x_of: Callable[[Result], int | None]) -> Figure:
    shown = [result for result in comparison.results if result.total_cycles and x_of(result)]
    series = _series(comparison, shown)
    levels = [level for level in _LEVEL_MARKERS if any(comparison.scheme(r).level == level for r in shown)]
    columns = -(-len(series) // _LEGEND_ROWS)
    figure = Figure(figsize=(6.6 + 2.6 * columns, 5.2), layout="constrained")
    axes = figure.subplots()
    colours = _colours(comparison)
    for label, results in series.items():
        colour = colours[label]
        points = sorted(results, key=lambda result: x_of(result) or 0)
        hollow = points[0].origin.modelled
        style: dict[str, Any] = {"color": colour, "markerfacecolor": "none" if hollow else colour}
        style |= {"markersize": 7 if hollow else 4.5, "markeredgewidth": 1.3, "zorder": 3 if hollow else 2}
        for family in group_by(points, lambda result: result.implementation).values():
            xs, ys = [x_of(result) or 0 for result in family], [result.total_cycles or 0 for result in family]
            markers = [_LEVEL_MARKERS[comparison.scheme(result).level] for result in family]
            if len(set(markers)) == len(markers):  # one implementation through its levels
                axes.plot(xs, ys, color=colour, linewidth=0.8, alpha=0.6, zorder=1)
            for x, y, marker in zip(xs, ys, markers, strict=True):
                axes.plot(x, y, marker=marker, **style)
        axes.plot([], [], marker="o", linestyle="", label=f" {label}", **style)  # matplotlib hides "_labels"
    _logarithmic(axes)
    axes.set_xlabel(x_label + _left_out(len(comparison.results) - len(shown)))
    axes.set_ylabel("Cycles: key generation + encapsulation + decapsulation")
    figure.legend(loc="outside right upper", ncols=columns, fontsize=8)
    figure.text(0.99, 0.015, "SIKE was broken in 2022.", horizontalalignment="right", fontsize=8)
    keys = [Line2D([], [], marker=_LEVEL_MARKERS[level], linestyle="", color="#555555") for level in levels]
    names = [f"claimed level {level or UNKNOWN}" if level == levels[0] else str(level or UNKNOWN) for level in levels]
    axes.legend(keys, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=6, handletextpad=0, columnspacing=1)
    return figure


def _left_out(count: int) -> str:
    return f"\n(rows left out for lack of a figure: {count})" if count else ""


def _logarithmic(axes: Axes) -> None:
    def short(value: float, _position: int) -> str:
        for size, suffix in ((1e9, " G"), (1e6, " M")):
            if value >= size:
                return f"{value / size:g}{suffix}"
        return f"{value:,.0f}"

    axes.set(xscale="log", yscale="log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(short))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(True)


def _speed_up(comparison: Comparison) -> Figure | None:
    ours = [result for result in comparison.ours if all(cited.speed_up(result))]
    # The published rivals are assembly, so portable C appears only if there is nothing else.
    ours = [result for result in ours if result.implementation != "ref"] or ours
    if not ours:
        return None
    series = _series(comparison, sorted(ours, key=lambda result: result.implementation))
    order = sorted(series, key=lambda label: cited.speed_up(series[label][0])[0] or 0)
    colours, schemes = _colours(comparison), sorted({result.scheme for result in ours})
    height = 0.84 / len(series)
    figure = Figure(figsize=(9.2, 1.5 + 0.22 * len(schemes) * (len(series) + 0.6)), layout="constrained")
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for operation, (axes, title) in enumerate(zip(panels, _OPERATION_TITLES, strict=True)):
        for slot, label in enumerate(order):
            results = series[label]
            bars = axes.barh(
                [schemes.index(result.scheme) + (slot - (len(series) - 1) / 2) * height for result in results],
                [cited.speed_up(result)[operation] for result in results],
                height,
                color=colours[label],
                edgecolor="white",
                hatch="///" if results[0].origin.modelled else None,
                label=None if operation else label,
            )
            axes.bar_label(bars, fmt="%.2f\N{MULTIPLICATION SIGN}", padding=2, fontsize=8)
        axes.axvline(1, color="#222222", linewidth=0.8, linestyle="--")
        axes.set_title(title, fontsize=10)
        axes.margins(x=0.17)
    panels[0].set_yticks(range(len(schemes)), schemes)
    panels[0].invert_yaxis()
    panels[1].set_xlabel(
        "Speed-up over the fastest published figure at the same clock, measured on a Discovery (dashed)"
    )
    figure.legend(loc="outside upper center", ncols=3)
    return figure
