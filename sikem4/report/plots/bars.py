"""The speed-up of stored results over published ones, with its interval. One within its error gets no bar."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from sikem4.report import conditions, speed_ups
from sikem4.report.comparison import Comparison
from sikem4.report.plots import footnote
from sikem4.report.plots.series import Series, short
from sikem4.report.ratios import Ratio

_MOST_ROWS = 80
_LABEL_PADDING = 3  # points


def draw(comparison: Comparison, series: Sequence[Series]) -> Figure | None:
    rows = [
        (each, result, speed_up)
        for each in series
        for result in each.results
        if result.origin.stored and (speed_up := comparison.rivals.speed_up(result))
    ]
    # The rivals are mostly assembly, so portable C appears only if there is nothing else.
    rows = [row for row in rows if row[1].implementation != "ref"] or rows
    if not 0 < len(rows) <= _MOST_ROWS:
        return None
    rows.sort(key=lambda row: (row[1].scheme, row[1].implementation_label))
    results = [result for _, result, _ in rows]
    gaps = {scheme: count for count, scheme in enumerate(dict.fromkeys(result.scheme for result in results))}
    heights = [index + 0.6 * gaps[result.scheme] for index, result in enumerate(results)]
    operations = results[0].primitive.operations
    names = conditions.differences(result.origin for result in results)
    ticks = [", ".join(map(short, filter(None, (result.label, names[result.origin])))) for result in results]
    figure = Figure(figsize=(5.3 + 0.06 * max(map(len, ticks)), 1.35 + 0.17 * (heights[-1] + 1)), layout="constrained")
    panels = figure.subplots(1, len(operations), sharex=True, sharey=True, gridspec_kw={"wspace": 0.06})
    for index, (axes, operation) in enumerate(zip(panels, operations, strict=True)):
        for height, (each, _, speed_up) in zip(heights, rows, strict=True):
            if ratio := speed_up.ratios[index]:
                _bar(axes, height, ratio, each)
        axes.axvline(1, color="#444444", linewidth=0.6, linestyle="--")
        axes.set_title(operation.heading, fontsize=9)
        axes.tick_params(axis="y", length=0)
    ratios = [ratio for _, _, speed_up in rows for ratio in speed_up.ratios if ratio and ratio.tells]
    right = max([1.3, *((ratio.high or 1) * (1.3 if ratio.differs else 1.75) for ratio in ratios)])
    panels[0].set(xlim=(0, max(2.2, right)), ylim=(heights[-1] + 0.8, -0.8))
    panels[0].set_yticks(heights, ticks, fontsize=7)
    sources = dict.fromkeys(speed_up.rival.origin.source for _, _, speed_up in rows)
    panels[len(panels) // 2].set_xlabel(f"Speed-up over the fastest implementation in {short(' or '.join(sources))}")
    hints = ["Hollow bars are modelled."] * any(
        each.modelled and ratio and ratio.differs for each, _, speed_up in rows for ratio in speed_up.ratios
    )
    footnote.add(figure, [*hints, *speed_ups.notes(results, comparison.rivals, defined=False)], results)
    return figure


def _bar(axes: Axes, height: float, ratio: Ratio, series: Series) -> None:
    colour = series.look.colour
    if ratio.differs:
        fill = to_rgba(colour, 0.12 if series.modelled else 0.8)
        axes.barh(height, ratio.value, 0.76, facecolor=fill, edgecolor=colour, linewidth=0.9)
    if ratio.tells and ratio.low and ratio.high:
        ink = "#222222" if ratio.differs else colour
        reach = [[ratio.value - ratio.low], [ratio.high - ratio.value]]
        axes.errorbar(ratio.value, height, xerr=reach, fmt="none", ecolor=ink, elinewidth=0.7, capsize=2, capthick=0.7)
    axes.annotate(
        speed_ups.brief(ratio).replace("x", "\N{MULTIPLICATION SIGN}"),
        (ratio.high if ratio.tells and ratio.high else 1, height),
        (_LABEL_PADDING, 0),
        textcoords="offset points",
        va="center_baseline",
        fontsize=7,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
    )
