"""Speed-ups over published figures, as readers and programs get them. One within its error is no gain and no loss."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

from sikem4.catalog.primitives import Primitive
from sikem4.report import cited, conditions
from sikem4.report.ratios import Ratio
from sikem4.report.results import Origin, Result, by_primitive, group_by
from sikem4.report.rivals import Rivals, SpeedUp, model_error
from sikem4.report.table import Cell, Column, Number, Table

_DEFINITION = (
    "A speed-up divides the cycles of the fastest published implementation under like conditions by the result's."
)
_MOST_NAMES = 6


def verdict(ratio: Ratio) -> str:
    if not ratio.tells:
        return "too few runs"
    return ("faster" if ratio.value > 1 else "slower") if ratio.differs else "within error"


def brief(ratio: Ratio) -> str:
    """For where a note or an error bar gives the interval."""
    return f"{ratio.value:.{_decimals(ratio)}f}x" if ratio.differs else verdict(ratio)


def cells(result: Result, speed_up: SpeedUp | None) -> dict[Column, Cell]:
    def cell(ratio: Ratio) -> Number:
        decimals = _decimals(ratio)
        interval = f" ({ratio.low:.{decimals}f}-{ratio.high:.{decimals}f})" if ratio.tells else ""
        return Number(ratio.value if ratio.differs else None, brief(ratio) + interval)

    return {
        Column(operation, "speed-up", "Speed-up (95% interval)"): cell(ratio) if ratio else None
        for operation, ratio in _by_operation(result, speed_up)
    }


def facts(result: Result, speed_up: SpeedUp | None) -> dict[str, str | float | None]:
    """For CSV and JSON."""
    found: dict[str, str | float | None] = {
        "speed_up_over": _rival_name(speed_up) if speed_up else None,
        "speed_up_model_error": model_error(result.origin) if speed_up else None,
        "speed_up_differences": " ".join(_differences([(result, speed_up.rival)])) if speed_up else None,
    }
    for operation, ratio in _by_operation(result, speed_up):
        found |= {
            f"{operation}_speed_up": ratio.value if ratio and ratio.differs else None,
            f"{operation}_speed_up_low": ratio.low if ratio else None,
            f"{operation}_speed_up_high": ratio.high if ratio else None,
            f"{operation}_speed_up_verdict": verdict(ratio) if ratio else None,
        }
    return found


def tables(results: Sequence[Result], rivals: Rivals) -> list[Table]:
    """One for each primitive that has a speed-up. They need `notes` beside them."""
    names = conditions.differences(result.origin for result in results)
    found = {result: speed_up for result in results if (speed_up := rivals.speed_up(result))}

    def table(primitive: Primitive, alike: Sequence[Result]) -> Table:
        sources = dict.fromkeys(found[result].rival.origin.source for result in alike)

        def row(result: Result) -> dict[Column, Cell]:
            over = _rival_name(found[result]) if len(sources) > 1 else found[result].rival.implementation_label
            return {**conditions.name_cells(result, names), Column("Over"): over, **cells(result, found[result])}

        title = f"Speed-up of {primitive.noun}s over {' and '.join(sources)}"
        return conditions.table(title, alike, list(map(row, alike)))

    return [table(primitive, alike) for primitive, alike in by_primitive(found).items()]


def notes(results: Iterable[Result], rivals: Rivals, *, defined: bool = True) -> list[str]:
    """What the results' speed-ups mean, which errors they carry, and how the two sides' builds differ."""
    pairs = [(result, speed_up.rival) for result in results if (speed_up := rivals.speed_up(result))]
    errors = (
        f"{100 * error:g}% on the {result.origin.board} at {result.origin.clock_mhz:g} MHz"
        for result, _ in pairs
        if (error := model_error(result.origin))
    )
    rounded = (f"the rounding of {source}" for _, rival in pairs if (source := rival.origin.source) in cited.ROUNDING)
    covered = ["the sampling error of both sides", *dict.fromkeys(rounded)]
    if listed := " and ".join(dict.fromkeys(errors)):
        covered.append(f"the cycle model's error, which by its fit to hardware is {listed}")
    interval = f"Each 95% interval covers {', plus '.join(covered)}".removesuffix(".") + "."
    return [" ".join([*[_DEFINITION] * defined, interval, *_differences(pairs)])] if pairs else []


def obstacles(results: Iterable[Result], rivals: Rivals) -> list[str]:
    """Why results have no speed-up, although their schemes have published figures."""
    found = []
    for reason, alike in group_by(results, rivals.obstacle).items():
        names = list(dict.fromkeys(result.label for result in alike))
        more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
        found += [f"No speed-up for {', '.join(names[:_MOST_NAMES])}{more}: {reason}."] if reason else []
    return found


def _by_operation(result: Result, speed_up: SpeedUp | None) -> Iterable[tuple[str, Ratio | None]]:
    return zip(result.operations, speed_up.ratios if speed_up else [None] * len(result.operations), strict=True)


def _rival_name(speed_up: SpeedUp) -> str:
    return f"{speed_up.rival.implementation_label} ({speed_up.rival.origin.source})"


def _differences(pairs: Sequence[tuple[Result, Result]]) -> Iterator[str]:
    """A sentence for the compilers and one for the flags, where those of results and of their rivals differ."""
    builds: dict[str, Callable[[Origin], str | None]] = {
        "compilers": conditions.compiler_name,
        "flags": lambda origin: origin.flags,
    }
    for what, read in builds.items():
        unlike = [(own.origin, rival.origin) for own, rival in pairs if read(own.origin) != read(rival.origin)]
        here = " or ".join(dict.fromkeys(read(own) or "unstated" for own, _ in unlike))
        there = ", ".join(dict.fromkeys(f"{read(rival) or 'unstated'} in {rival.source}" for _, rival in unlike))
        if unlike:
            verb = "differ" if any(read(own) and read(rival) for own, rival in unlike) else "may differ"
            yield f"The {what} {verb}: {here} here, {there}".removesuffix(".") + "."


def _decimals(ratio: Ratio) -> int:
    """Two, or as many as show two digits of a small ratio, and that an interval stops short of 1."""
    gap = min(abs((end or 1) - 1) for end in (ratio.low, ratio.high)) if ratio.differs else 1
    return min(5, max(2, 1 - math.floor(math.log10(ratio.value)), -math.floor(math.log10(2 * gap))))
